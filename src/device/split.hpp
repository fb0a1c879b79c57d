#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "base/arithmetic.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// The unit of scheduling and retry: consecutive blocks of records, with what mapping them gave. Mapping a split again
/// replaces all of its output.
struct Split {
  std::size_t number = 0;
  Frame frame;
  std::int64_t block_records = 1;
  /// For each port; empty for those that are written.
  std::vector<Records> inputs = {};
  /// Whether a device may keep its copy of cached inputs.
  bool recurs = true;
  /// The split that this one is a part of, if any. A device keeps its copies for whole splits.
  const Split* whole = nullptr;
  /// How many of a device's compute units may work on it; 0 for all.
  int compute_units = 0;
  /// If set, tells whether the split is wanted elsewhere. A device asks now and then, and gives it up if it can.
  std::function<bool()> is_recalled = {};

  /// A combiner's table for each block.
  std::shared_ptr<std::byte> tables = nullptr;
  /// What a stage without a table emitted, in order.
  std::vector<Records> emitted = {};
  std::exception_ptr error = nullptr;

  std::int64_t blocks() const { return divide_up(frame.count, block_records); }
};

/// Up to `blocks` of a split's blocks, from `first_block` on. Its rows and tables are the split's own.
inline Split piece_of(const Stage& stage, const Split& split, std::int64_t first_block, std::int64_t blocks) {
  const std::int64_t from = first_block * split.block_records;
  Split piece{.frame = {split.frame.first + from, std::min(blocks * split.block_records, split.frame.count - from)},
              .block_records = split.block_records,
              .recurs = split.recurs,
              .whole = split.whole != nullptr ? split.whole : &split,
              .compute_units = split.compute_units,
              .tables = {split.tables, split.tables.get() + first_block * stage.table_bytes()}};
  piece.frame.pool = split.frame.pool;
  for (std::size_t i = 0; i < stage.ports.size(); ++i) {
    const Port& port = stage.ports[i];
    piece.frame.rows.push_back(split.frame.rows[i] + from * port.layout.bytes);
    piece.inputs.push_back(port.source ? split.inputs[i].slice(port.layout, from, piece.frame.count) : Records{});
  }
  return piece;
}

}  // namespace yoke
