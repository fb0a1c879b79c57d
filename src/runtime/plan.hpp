#pragma once

#include <cstdint>

#include "shuffle/budget.hpp"
#include "yoke/options.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// How a job's records are cut up.
struct Plan {
  /// Each block is combined on its own, and blocks are merged in order. Their size depends on the stage alone, so the
  /// rounding of a result does not depend on the threads or the splits.
  std::int64_t block_records;
  /// A multiple of `block_records`.
  std::int64_t split_records;
  /// How many splits are in memory at once: as a rule, and at most, when devices of unequal speed work together.
  int splits_in_flight;
  int most_in_flight;
};

/// A stream cuts itself: each of its pieces is a split of one block.
Plan plan_job(const Stage& stage, const EngineOptions& options, const Budget& budget, bool results_in_place);

}  // namespace yoke
