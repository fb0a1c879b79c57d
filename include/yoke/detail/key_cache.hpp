#pragma once

// Combining within a block, on the host. The rows of recent keys are found through a direct-mapped index that stays in
// a core's cache; a key that it has lost gets another row. Which emits share a row depends on the block alone.

#include <cstdint>

#include "yoke/combiners.hpp"
#include "yoke/detail/stored_key.hpp"

namespace yoke::detail {

/// A row is a key and then a combiner's slot.
template <class K>
inline constexpr std::int64_t slot_offset = (sizeof(K) + 7) & ~7;
template <class K>
NativePlace slot_in(std::byte* row) {
  return {row + slot_offset<K>};
}

/// A run of emits for which there is room, and which all find their rows in one way.
struct Round {
  enum class Way : std::uint8_t {
    Branching,  // nearly all keys are found
    Selecting,  // too many are not for a branch to be predicted
    Appending,  // too few are found to repay the search
  };
  /// An entry of the index is 0, or a row's place below some bits of its hash.
  static constexpr std::uint32_t most_place = (1 << 23) - 1;
  static constexpr int most_index_bits = 16;

  /// Places count from here.
  std::byte* rows;
  std::uint32_t* index;
  std::uint32_t index_mask;
  /// The place of the next row.
  std::uint32_t end;
  /// The place of a row beyond those of this round, whose key is all zeros.
  std::uint32_t blank;
  int emits_left;
  Way way;
};

/// Plans each round from what the last one found.
class Rounds {
 public:
  Rounds(RecordBuffer& rows, std::int64_t row_bytes) : rows_(rows), row_bytes_(row_bytes) {}

  /// Counts the rows that were written in this round, up to the place `end`, as the buffer's.
  RecordBuffer& rows_up_to(std::uint32_t end) {
    const auto counted = static_cast<std::uint32_t>((rows_.count() - first_row_) * row_bytes_);
    if (end != counted) rows_.extend((end - counted) / static_cast<std::uint32_t>(row_bytes_));
    return rows_;
  }
  const Round& next(std::uint32_t end);

 private:
  RecordBuffer& rows_;
  std::int64_t row_bytes_;
  LargeVector<std::uint32_t> index_;
  /// The row at place 0.
  std::int64_t first_row_ = 0;
  /// As it began.
  Round round_{};
  /// Since the last turn between searching and appending.
  std::int64_t emits_ = 0;
};

/// Its state is all in members of its own, which can then stay in registers.
template <class K, class Fold>
class KeyCache {
 public:
  KeyCache(const Fold& fold, RecordBuffer& rows, std::int64_t row_bytes)
      : fold_(fold), rounds_(new Rounds(rows, row_bytes)), row_bytes_(static_cast<std::uint32_t>(row_bytes)) {}
  KeyCache(const KeyCache&) = delete;
  KeyCache& operator=(const KeyCache&) = delete;
  ~KeyCache() { rounds_->rows_up_to(round_.end); }

  /// The branches of its emits keep the processor from reading ahead by itself.
  static void read_ahead(const std::byte* record) { __builtin_prefetch(record + 2048); }

  template <class Key, class Value>
  void emit(std::int64_t /*record*/, const Key& key, const Value& value) {
    if (round_.emits_left == 0) [[unlikely]] {
      round_ = rounds_->next(round_.end);
      if constexpr (can_select) fold_.clear(slot_at(round_.blank));
    }
    --round_.emits_left;
    add(StoredKey<K>(detail::convert<K>(NativePlace{}, key)), value);
  }

 private:
  /// Selecting copies a slot for every emit.
  static constexpr bool can_select = requires { requires sizeof(typename Fold::Pending) <= 48; };

  NativePlace slot_at(std::uint32_t place) const { return detail::slot_in<K>(round_.rows + place); }

  template <class Value>
  void add(const StoredKey<K>& key, const Value& value) {
    if (round_.way != Round::Way::Appending) {
      const std::uint64_t hash = key.quick_hash();
      std::uint32_t& entry = round_.index[hash >> (64 - Round::most_index_bits) & round_.index_mask];
      const std::uint32_t tag =
          (static_cast<std::uint32_t>(hash >> (33 - Round::most_index_bits)) | 1U << 31) & ~Round::most_place;
      const std::uint32_t place = entry ^ tag;
      if (can_select && round_.way == Round::Way::Selecting && key.fits_in_row()) {
        if (add_without_branch(key, value, entry, tag)) [[likely]]
          return;
      } else if (place <= Round::most_place && key.is_in(round_.rows + place)) [[likely]] {
        return fold_.add(slot_at(place), value);
      }
      entry = tag | round_.end;
    }
    if (key.fits_in_row()) {
      key.store(round_.rows + round_.end);
    } else {
      key.add_to(rounds_->rows_up_to(round_.end));
    }
    const NativePlace slot = slot_at(std::exchange(round_.end, round_.end + row_bytes_));
    fold_.clear(slot);
    fold_.add(slot, value);
  }

  /// Fails if the entry has the tag but another key. A new row starts from the blank one: to read it back just after
  /// writing it, and only sometimes, would defeat the processor's guesses as a branch does.
  template <class Value>
  bool add_without_branch(const StoredKey<K>& key, const Value& value, std::uint32_t& entry, std::uint32_t tag) {
    if constexpr (can_select) {
      using Held = typename Fold::Pending;
      const std::uint32_t place = entry ^ tag;
      std::uint32_t if_new = -std::uint32_t{place > Round::most_place};
      asm("" : "+r"(if_new));  // or the optimiser would branch
      const std::uint32_t from = place ^ ((place ^ round_.blank) & if_new);
      const std::uint32_t to = place ^ ((place ^ round_.end) & if_new);
      if ((std::uint32_t{key.is_in(round_.rows + from)} | if_new) == 0) return false;
      Held held = slot_at(from).template load<Held>(0);
      fold_.add(NativePlace{reinterpret_cast<std::byte*>(&held)}, value);
      key.store(round_.rows + to);
      slot_at(to).template store<Held>(held, 0);
      round_.end += row_bytes_ & if_new;
      entry = tag | to;
    }
    return can_select;
  }

  Fold fold_;
  std::unique_ptr<Rounds> rounds_;
  std::uint32_t row_bytes_;
  Round round_{};
};

}  // namespace yoke::detail
