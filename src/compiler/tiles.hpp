#pragma once

#include "compiler/program.hpp"

namespace yoke::ir {

/// A local buffer that holds so many rows of a broadcast at a time.
struct Tile {
  int buffer;
  int broadcast;
  int rows;
};

/// Finds a loop over the rows of broadcast matrices that every record runs alike, and makes it read them from tiles,
/// which it adds to `buffers`. The function then calls LOAD_TILES(first_row, end_row), so a whole work-group must run
/// it together. Returns no tiles, and changes nothing, if there is no such loop.
std::vector<Tile> tile_broadcasts(Function& function, std::vector<Buffer>& buffers);

}  // namespace yoke::ir
