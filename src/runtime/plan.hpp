#pragma once

#include <cstdint>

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
  /// The most splits that may be in memory at once.
  int splits_in_flight;
};

Plan plan_job(const Stage& stage, const EngineOptions& options);

}  // namespace yoke
