#include "device/interleave.hpp"

#include "base/arithmetic.hpp"
#include "compiler/gpu_plan.hpp"

namespace yoke {
namespace {

template <int grain>
void fill_tiles(const std::byte* rows, std::int64_t count, std::int64_t row_bytes, std::byte* to) {
  for (std::int64_t first = 0; first < count; first += tile_records) {
    const std::int64_t records = std::min(tile_records, count - first);
    if (records < tile_records) std::memset(to, 0, tile_records * row_bytes);
    for (std::int64_t at = 0; at < row_bytes; at += grain, to += tile_records * grain) {
      const std::byte* from = rows + first * row_bytes + at;
      for (std::int64_t i = 0; i < records; ++i) std::memcpy(to + i * grain, from + i * row_bytes, grain);
    }
  }
}

}  // namespace

Records interleave(const Layout& layout, int grain, const Records& records) {
  const std::int64_t padded = round_up(records.count, tile_records);
  const std::shared_ptr<std::byte> tiles = allocate(padded * layout.bytes);
  const auto fill = grain == 8   ? fill_tiles<8>
                    : grain == 4 ? fill_tiles<4>
                    : grain == 2 ? fill_tiles<2>
                                 : fill_tiles<1>;
  fill(records.rows.get(), records.count, layout.bytes, tiles.get());
  return {{tiles.get(), [tiles, pool_owner = records.rows](const std::byte* /*data*/) {}}, padded, records.pool};
}

}  // namespace yoke
