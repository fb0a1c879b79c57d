#pragma once

#include <deque>
#include <optional>

#include "runtime/check.hpp"
#include "runtime/runtime.hpp"
#include "schedule/selector.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {

/// The host, or an OpenCL device, at work on one job.
struct Worker {
  std::size_t number = 0;
  /// Null for the host, as is all that follows.
  Station* station = nullptr;
  std::shared_ptr<const BuiltKernel> kernel = nullptr;
  std::unique_ptr<Mapper> mapper = nullptr;
  std::unique_ptr<SampleCheck> check = nullptr;
};

/// How a worker's attempt at a split ended. After any but the first, the split has to run again.
enum class Attempt : std::uint8_t { Mapped, Faulted, DeviceFailed, KernelDiffers };

/// Thrown from a job whose committed output came in part from a kernel that is now known to be wrong.
struct TaintedJob {};

/// The devices that work on one job, and who gets each split. Only `map` may be called from several threads.
class Crew {
 public:
  /// Waits for the kernels of devices that the user named, and throws if they cannot be built.
  Crew(Runtime& runtime, const Stage& stage, int host_slots);

  /// Whether nothing is known yet of how long the job takes.
  bool is_new() const { return experience_.rates.empty(); }

  /// The worker to run `split` now, if there is one. `waiting` counts the records that have not started.
  Worker* assign(const Split& split, std::int64_t waiting);
  Worker& assign_to_host(const Split& split);

  /// Throws what ends the job.
  Attempt map(Worker& worker, Split& split);

  void finished(const Worker& worker, Split& split, Attempt attempt);

  /// Adds the job's speeds to the engine's history.
  void record();

 private:
  void hire_named();
  void recruit(std::int64_t waiting);
  void hire(Station& station, const Station::Build& build);
  Attempt map_on_device(Worker& worker, Split& split);
  void bench(Station& station, const DeviceError& error);
  void leave_to_host(const std::string& reason);

  Runtime& runtime_;
  const Stage& stage_;
  std::uint64_t kind_;
  Experience experience_;
  std::optional<Trace> trace_;
  bool verified_ = false;
  bool host_only_ = false;
  bool kernel_output_used_ = false;
  Stopwatch clock_;
  std::deque<Worker> workers_;
  std::vector<Candidate> candidates_;  // one for each worker
};

}  // namespace yoke
