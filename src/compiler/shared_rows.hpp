#pragma once

// A loop that only adds up terms over a record's own text or sparse row can be shared by a team of work-items. They
// read neighbouring elements, and a long row no longer holds up its group. Float sums then round differently than in
// order.

#include <optional>

#include "compiler/program.hpp"

namespace yoke::ir {

struct SharedRows {
  /// Local buffers with a row for each `item`: its record's trips; its own sums; and all of its record's.
  int lengths = 0;
  int shares = 0;
  int totals = 0;

  /// Sets the item's length, if the record reaches the loop.
  Function measure;
  /// Sets the item's shares, as `member` of a `team`.
  Function share;
  /// Sets the totals of `owner` from the shares of the `team` that starts at `item`.
  Function total;
};

/// If `map` has such a loop, makes it take the totals in its place where the length exceeds SHORTEST_SHARED.
std::optional<SharedRows> share_rows(Function& map, std::vector<Buffer>& buffers);

}  // namespace yoke::ir
