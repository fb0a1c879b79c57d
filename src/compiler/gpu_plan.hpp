#pragma once

// What the compiler and the device layer agree on in the GPU shape.

#include <cstdint>
#include <map>

#include "yoke/stage.hpp"

namespace yoke {

/// Where a table is filled.
enum class TableSize : std::uint8_t {
  None,
  Item,   // each work-item has its own in local memory
  Group,  // a work-group has a slice of it there, and takes messages
  Large,  // in global memory, from sorted messages
};

inline constexpr std::int64_t item_table_bytes = 128;
inline constexpr std::int64_t slice_bytes = 12 << 10;

inline TableSize table_size(const Stage& stage) {
  // Each slice reads all of a chunk's keys.
  constexpr std::int64_t most_slices = 32;
  if (stage.emitted || stage.slot.bytes == 0) return TableSize::None;
  if (std::max(stage.table_bytes(), stage.slot.bytes) <= item_table_bytes) return TableSize::Item;
  const std::int64_t slice_keys = slice_bytes / stage.slot.bytes;
  return slice_keys > 0 && stage.keys <= most_slices * slice_keys ? TableSize::Group : TableSize::Large;
}

/// Records lie on the device in tiles of this many: the first grain of each, then the second of each, and so on.
/// Neighbouring work-items then read neighbouring addresses, and members that are not read cost nothing.
inline constexpr std::int64_t tile_records = 32;

/// The size of the widest member; 0 if the records stay as they are.
inline int grain_of(const Layout& layout) {
  int grain = layout.views.empty() ? 1 : 8;
  for (const Layout::Scalar& member : layout.scalars) grain = std::max(grain, ir::size_of(member.type));
  const bool is_aligned = std::ranges::all_of(
      layout.scalars, [](const Layout::Scalar& member) { return member.offset % ir::size_of(member.type) == 0; });
  return is_aligned && layout.bytes > grain && layout.bytes % grain == 0 ? grain : 0;
}

struct GpuPlan {
  /// As in compiler/messages.hpp.
  struct Messages {
    int keys = 0;
    int payloads = 0;
    int starts = 0;
    std::int64_t payload_bytes = 0;
    int team = 1;
  };
  struct LocalSize {
    std::int64_t fixed;
    std::int64_t per_item;
  };

  TableSize table = TableSize::None;
  Messages messages = {};
  /// By buffer.
  std::map<int, LocalSize> locals = {};
  /// Whether the group size and the lanes decide the order of a float sum.
  bool rounds_by_group = false;
};

}  // namespace yoke
