#include "yoke/detail/key_table.hpp"

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

/// A sparse index spares the mispredicted branches of a second probe, and is cheap while it stays in the cache.
std::size_t slots_per_key(std::size_t slots) { return slots <= 1U << 15 ? 4 : 2; }

}  // namespace

void KeyTable::expect(std::int64_t keys) {
  if (keys > 0) resize(power_of_two_above(std::max<std::int64_t>(keys * std::int64_t(slots_per_key(4 * keys)), 64)));
}

void KeyTable::grow() {
  if (slots_.size() >= 1U << 31) throw InputError("one block of records has emitted over 2^30 distinct keys");
  resize(std::max<std::size_t>(64, 2 * slots_.size()));
}

void KeyTable::resize(std::size_t slots) {
  std::vector<Slot> larger(slots);
  mask_ = static_cast<std::uint32_t>(slots - 1);
  for (const Slot& slot : slots_) {
    if (slot.row_from_1 == 0) continue;
    std::uint32_t at = slot.hash & mask_;
    while (larger[at].row_from_1 != 0) at = (at + 1) & mask_;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
  capacity_ = static_cast<std::int64_t>(slots / slots_per_key(slots));
}

void KeyTable::prefetch() const {
  yoke::prefetch({rows.row(0), rows.row(rows.count())});
  yoke::prefetch(rows.view().pool);
  yoke::prefetch(std::as_bytes(std::span(slots_)));
}

}  // namespace yoke::detail
