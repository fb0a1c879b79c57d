#pragma once

#include <cstdint>
#include <vector>

#include "yoke/keys.hpp"
#include "yoke/records.hpp"

namespace yoke::detail {

/// Rows that each start with a key, in the order in which the keys first came, and a hash index over them.
class KeyTable {
 public:
  explicit KeyTable(const Layout& layout) : rows(layout) {}

  RecordBuffer rows;

  /// The row of `key`. `fill(row)` completes a new one.
  template <class K, class Fill>
  std::byte* find_or_add(const K& key, const Fill& fill) {
    if (indexed_ == capacity_) grow();
    const auto hash = static_cast<std::uint32_t>(yoke::hash(key));
    for (std::uint32_t at = hash & mask_;; at = (at + 1) & mask_) {
      const Slot slot = slots_[at];
      if (slot.row_from_1 == 0) return add(key, fill, slots_[at], hash);
      if (slot.hash != hash) continue;
      std::byte* row = rows.row(slot.row_from_1 - 1);
      if (yoke::equal(*reinterpret_cast<const K*>(row), key)) return row;
    }
  }

  std::int64_t bytes() const { return rows.bytes() + std::ssize(slots_) * std::int64_t{sizeof(Slot)}; }

 /// The rows that came through `find_or_add`.
  std::int64_t indexed() const { return indexed_; }
  /// Sizes the index of an empty table for so many keys.
  void expect(std::int64_t keys);
  /// Brings the whole table into the cache, which is far quicker in order than at random.
  void prefetch() const;

 private:
  struct Slot {
    std::uint32_t hash;
    std::uint32_t row_from_1;
  };

  template <class K, class Fill>
  std::byte* add(const K& key, const Fill& fill, Slot& slot, std::uint32_t hash) {
    std::byte* row = rows.add(key);
    slot = {hash, static_cast<std::uint32_t>(rows.count())};
    ++indexed_;
    fill(row);
    return row;
  }
  void grow();
  void resize(std::size_t slots);

  std::vector<Slot> slots_;
  std::uint32_t mask_ = 0;
  std::int64_t indexed_ = 0;
  std::int64_t capacity_ = 0;
};

}  // namespace yoke::detail
