#include "yoke/detail/key_table.hpp"

#include "base/views.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {

void KeyTable::grow() {
  if (slots_.size() >= 1U << 31) throw InputError("a partition holds over 2^30 distinct keys");
  constexpr std::int64_t judged_rows = 2048;
  if (most_indexed_ == keys_indexed_per_block && rows.count() == judged_rows &&
      searches_ < judged_rows + judged_rows / 64) {
    is_given_up_ = true;
    grow_at_ = -1;
    return;
  }
  const std::size_t slots = std::max<std::size_t>(128, (slots_.size() < 1U << 13 ? 4 : 2) * slots_.size());
  // A sparse index spares the mispredicted branches of a second probe, and is cheap while it stays in the cache.
  const std::size_t sparseness = slots <= 1U << 15 ? 4 : 2;
  std::vector<Slot> larger(slots);
  mask_ = static_cast<std::uint32_t>(slots - 1);
  for (const Slot& slot : slots_) {
    if (slot.row_from_1 == 0) continue;
    std::uint32_t at = slot.hash & mask_;
    while (larger[at].row_from_1 != 0) at = (at + 1) & mask_;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
  grow_at_ = static_cast<std::int64_t>(slots / sparseness);
  if (grow_at_ >= most_indexed_) grow_at_ = -1;
}

void KeyTable::clear() {
  rows.clear();
  std::ranges::fill(slots_, Slot{});
}

void KeyTable::prefetch() const {
  yoke::prefetch({rows.row(0), rows.row(rows.count())});
  yoke::prefetch(rows.view().pool);
  yoke::prefetch(std::as_bytes(std::span(slots_)));
}

}  // namespace yoke::detail
