#pragma once

#include "device/split.hpp"
#include "runtime/runtime.hpp"
#include "yoke/future.hpp"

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

struct EndedJob {
  /// In the recorder.
  int number;
  /// What to add to each Counter, once nothing more can fail.
  std::vector<std::pair<std::int64_t*, std::int64_t>> counts;
};

/// Maps every record of the stage into `sink`, or just reads them if the stage has no map. Call it in one of the
/// runtime's arenas. Throws the job's first error in the order of the records, Cancelled or TaintedJob.
EndedJob run_job(Runtime& runtime, const Stage& stage, Sink& sink);

inline void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled("the job was cancelled");
}

}  // namespace yoke
