#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "yoke/detail/stored_key.hpp"

namespace yoke::detail {

/// A row for each distinct key, in the order in which the keys first came, and a hash index over them.
class KeyTable {
 public:
  explicit KeyTable(const Layout& layout) : rows(layout) {}

  RecordBuffer rows;

  /// For each of `others`, calls `merge(row, other)` with the row of its key. `clear(row)` first completes a new one.
  template <class K, class Clear, class Merge>
  void add(const Records& others, std::int64_t row_bytes, const Clear& clear, const Merge& merge) {
    constexpr std::int64_t step = 64;
    if (buckets_.empty()) reindex<K>(1);
    // Each pass waits only for what the pass before it has fetched.
    std::array<std::uint32_t, step> hashes;
    std::array<std::uint32_t, step> numbers;
    for (std::int64_t first = 0; first < others.count; first += step) {
      const std::int64_t count = std::min(step, others.count - first);
      auto* other = const_cast<std::byte*>(others.rows.get()) + first * row_bytes;
      const Index index = this->index();
      const std::int64_t known = rows.count();
      std::byte* own = rows.row(0);
      for (std::int64_t i = 0; i < count; ++i) {
        hashes[i] = StoredKey<K>::in(other + i * row_bytes).hash();
        __builtin_prefetch(&index.bucket(hashes[i]));
      }
      for (std::int64_t i = 0; i < count; ++i) {
        numbers[i] = index.likeliest(hashes[i]);
        __builtin_prefetch(own + (numbers[i] & index.row_mask) * row_bytes);
      }
      for (std::int64_t i = 0; i < count; ++i, other += row_bytes) {
        const auto key = StoredKey<K>::in(other);
        if (numbers[i] < known && key.is_in(own + numbers[i] * row_bytes)) [[likely]] {
          merge(own + numbers[i] * row_bytes, other);
        } else {
          merge(find_or_add(key, hashes[i], clear), other);
          own = rows.row(0);
        }
      }
    }
  }

  std::int64_t bytes() const { return rows.bytes() + std::ssize(buckets_) * std::int64_t{sizeof(Bucket)}; }

  /// Brings the whole table into the cache, which is far quicker in order than at random.
  void prefetch() const;
  /// Empties it, and makes room for so many keys.
  void reset(std::int64_t keys);

 private:
  /// Each entry is 0, or the number of a row below the high bits of its hash. They fill from the first on, and then
  /// into the next bucket. Four are searched at once, without a branch.
  using Bucket = std::array<std::uint32_t, 4>;

  struct Index {
    Bucket* buckets;
    /// One less than the most rows, which are twice the buckets.
    std::uint32_t row_mask;

    std::uint32_t tag(std::uint32_t hash) const { return (hash | 1U << 31) & ~row_mask; }
    Bucket& bucket(std::uint32_t hash) const { return buckets[hash & row_mask >> 1]; }
    /// The number of the row in the hash's own bucket whose tag agrees. Above the mask if none does, and any number
    /// within it if several do.
    std::uint32_t likeliest(std::uint32_t hash) const {
      using Lanes [[gnu::vector_size(sizeof(Bucket))]] = std::uint32_t;
      const auto entries = std::bit_cast<Lanes>(bucket(hash));
      const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(entries & ((entries & ~row_mask) == tag(hash)));
      const std::uint64_t pair = halves[0] | halves[1];
      return static_cast<std::uint32_t>(pair | pair >> 32) ^ tag(hash);
    }
    void insert(std::uint32_t hash, std::uint32_t number) const {
      std::uint32_t at = hash;
      while (bucket(at).back() != 0) ++at;
      Bucket& open = bucket(at);
      open[int{open[0] != 0} + int{open[1] != 0} + int{open[2] != 0}] = tag(hash) | number;
    }
  };

  Index index() { return {buckets_.data(), static_cast<std::uint32_t>(2 * buckets_.size() - 1)}; }

  template <class K, class Clear>
  std::byte* find_or_add(const StoredKey<K>& key, std::uint32_t hash, const Clear& clear) {
    const Index old = index();
    const bool may_be_known = old.likeliest(hash) <= old.row_mask || old.bucket(hash).back() != 0;
    for (std::uint32_t at = hash; may_be_known; ++at) {
      for (const std::uint32_t entry : old.bucket(at)) {
        const std::uint32_t number = entry ^ old.tag(hash);
        if (number <= old.row_mask && key.is_in(rows.row(number))) return rows.row(number);
      }
      if (old.bucket(at).back() == 0) break;
    }
    if (rows.count() > old.row_mask) reindex<K>(rows.count() + 1);
    index().insert(hash, static_cast<std::uint32_t>(rows.count()));
    std::byte* row = key.add_to(rows);
    clear(row);
    return row;
  }

  template <class K>
  [[gnu::noinline]] void reindex(std::int64_t keys) {
    empty_index(keys);
    const Index fresh = index();
    for (std::uint32_t i = 0; i < rows.count(); ++i) fresh.insert(StoredKey<K>::in(rows.row(i)).hash(), i);
  }
  void empty_index(std::int64_t keys);

  LargeVector<Bucket> buckets_;
};

}  // namespace yoke::detail
