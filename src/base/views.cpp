#include "base/views.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace yoke {

Records pack(const Layout& layout, const std::byte* rows, std::int64_t count) {
  // Calls `place` with each view, the offset of its bytes in the rows, and the offset of its elements in the pool.
  auto lay_out = [&](const auto& place) {
    std::int64_t used = 0;
    for (std::int64_t i = 0; i < count && !layout.views.empty(); ++i) {
      for (const auto& view : layout.views) {
        const RawView raw = view_at(rows + i * layout.bytes, view);
        used = view.element_bytes == 1 ? used : (used + 7) & ~7;
        place(std::span(raw.data, raw.size * view.element_bytes), i * layout.bytes + view.offset, used);
        used += raw.size * view.element_bytes;
      }
    }
    return used;
  };
  const std::int64_t pool_at = round_up(count * layout.bytes, 128);
  const std::int64_t pool_bytes = lay_out([](auto...) {});
  const auto memory = allocate(pool_at + pool_bytes);
  std::copy_n(rows, count * layout.bytes, memory.get());
  lay_out([&](std::span<const std::byte> elements, std::int64_t view_offset, std::int64_t pool_offset) {
    std::byte* copy = memory.get() + pool_at + pool_offset;
    std::ranges::copy(elements, copy);
    std::memcpy(memory.get() + view_offset, &copy, sizeof copy);
  });
  return {memory, {memory.get() + pool_at, static_cast<std::size_t>(pool_bytes)}};
}

}  // namespace yoke
