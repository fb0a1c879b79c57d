#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "yoke/keys.hpp"
#include "yoke/records.hpp"

namespace yoke::detail {

/// A block indexes only its first keys, which in skewed data are the hot ones, and appends the others' rows unmerged.
/// A table that stays in a core's cache is worth more than the rows that a larger one would save. If its
/// first keys hardly repeat, it stops searching.
inline constexpr std::int64_t keys_indexed_per_block = 8192;

/// Rows that each start with a key, in the order in which the keys first came, and a hash index over them.
class KeyTable {
 public:
  explicit KeyTable(const Layout& layout, std::int64_t most_indexed = std::numeric_limits<std::int64_t>::max())
      : rows(layout), most_indexed_(most_indexed) {}

  RecordBuffer rows;

  /// The row of `key`, or a new one if the index has none. `fill(row)` completes a new one.
  template <class K, class Fill>
  std::byte* find_or_add(const K& key, const Fill& fill) {
    if (rows.count() == grow_at_) grow();
    if (is_given_up_) {
      std::byte* row = rows.add(key);
      fill(row);
      return row;
    }
    ++searches_;
    const auto hash = static_cast<std::uint32_t>(yoke::hash(key));
    std::uint32_t at = hash & mask_;
    for (; slots_[at].row_from_1 != 0; at = (at + 1) & mask_) {
      if (slots_[at].hash != hash) continue;
      std::byte* row = rows.row(slots_[at].row_from_1 - 1);
      if (yoke::equal(*reinterpret_cast<const K*>(row), key)) return row;
    }
    std::byte* row = rows.add(key);
    if (rows.count() <= most_indexed_) slots_[at] = {hash, static_cast<std::uint32_t>(rows.count())};
    fill(row);
    return row;
  }

  std::int64_t bytes() const { return rows.bytes() + std::ssize(slots_) * std::int64_t{sizeof(Slot)}; }

  /// Brings the whole table into the cache, which is far quicker in order than at random.
  void prefetch() const;
  /// Keeps the memory.
  void clear();

 private:
  struct Slot {
    std::uint32_t hash;
    std::uint32_t row_from_1;
  };

  void grow();

  std::vector<Slot> slots_;
  std::uint32_t mask_ = 0;
  std::int64_t most_indexed_;
  std::int64_t grow_at_ = 0;
  std::int64_t searches_ = 0;
  bool is_given_up_ = false;
};

}  // namespace yoke::detail
