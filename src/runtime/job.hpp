#pragma once

#include "device/split.hpp"
#include "runtime/runtime.hpp"

namespace yoke {

/// What becomes of a job's mapped splits.
class Sink {
 public:
  using Commit = std::function<void()>;

  virtual ~Sink() = default;
  /// Called from many threads. What it returns is called for one split at a time, in order, while the split lives.
  virtual Commit prepare(Split& split) = 0;
  /// Memory for all rows of the stage's result port; null if each split should have its own.
  virtual std::byte* results() { return nullptr; }
};

/// Maps every record of the stage into `sink`, or just reads them if the stage has no map. Call it in the runtime's
/// arena. Throws the job's first error in the order of the records, or TaintedJob.
void run_job(Runtime& runtime, const Stage& stage, Sink& sink);

}  // namespace yoke
