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

}  // namespace yoke
