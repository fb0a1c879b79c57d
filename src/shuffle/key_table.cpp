#include "yoke/detail/key_table.hpp"

#include "yoke/error.hpp"

namespace yoke::detail {

void KeyTable::grow() {
  // A sparse index spares the mispredicted branches of a second probe, and is cheap while it stays in the cache.
  const bool is_small = slots_.size() < 1U << 15;
  if (slots_.size() >= 1U << 31) throw InputError("one block of records has emitted over 2^30 distinct keys");
  std::vector<Slot> larger(std::max<std::size_t>(64, slots_.size() * (is_small ? 4 : 2)));
  mask_ = static_cast<std::uint32_t>(larger.size() - 1);
  for (const Slot& slot : slots_) {
    if (slot.row_from_1 == 0) continue;
    std::uint32_t at = slot.hash & mask_;
    while (larger[at].row_from_1 != 0) at = (at + 1) & mask_;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
  room_ = std::ssize(slots_) / (is_small ? 4 : 2) - rows.count();
}

}  // namespace yoke::detail
