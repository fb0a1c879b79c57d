#pragma once

#include <deque>
#include <optional>

#include "runtime/check.hpp"
#include "runtime/runtime.hpp"
#include "schedule/selector.hpp"

namespace yoke {

/// A kernel, bound to one job.
struct Tool {
  std::shared_ptr<const BuiltKernel> kernel;
  std::unique_ptr<Mapper> mapper;
  SampleCheck check;
};

/// The host, or an OpenCL device, at work on one job. Workers are numbered as in the selector.
struct Worker {
  DeviceInfo info;
  std::string key;
  /// Null for the host, as are the next three.
  Station* station = nullptr;
  std::shared_ptr<Tuner> tuner = nullptr;
  Tool* champion = nullptr;
  Tool* challenger = nullptr;
  std::int64_t records = 0;
};

/// A part of a split, on its way to a worker and back.
struct Errand {
  /// After any ending but the first, the part has to run again.
  enum class Ending : std::uint8_t { Mapped, Recalled, Faulted, DeviceFailed, KernelDiffers };

  Part part;
  Split split;
  Worker* worker = nullptr;
  Tool* tool = nullptr;

  Ending ending = Ending::Mapped;
  Selector::Report report = {};
  double kernel_seconds = 0;
  /// What checking a sample took, and the sample's launch alone.
  double check_seconds = 0;
  double launch_seconds = 0;
};

/// Thrown from a job whose committed output came in part from a kernel that is now known to be wrong.
struct TaintedJob {};

/// The workers on one job, and what they do with a part. Only `map` may be called from several threads.
class Crew {
 public:
  /// `job` is its number in the recorder.
  Crew(Runtime& runtime, const Stage& stage, Selector& selector, int job);

  std::deque<Worker>& workers() { return workers_; }
  bool is_host_only() const { return host_only_; }
  bool is_verified() const { return verified_; }
  /// 0 unless this job was the first to verify its trace.
  double verify_seconds() const { return verify_seconds_; }

  /// Throws TraceError. It has not been verified.
  Trace& trace();
  /// Whether kernels of the trace may run. Throws TraceError.
  bool verify();

  /// Throws DeviceError.
  void hire(Station& station, const std::shared_ptr<const BuiltKernel>& kernel, Candidate candidate);
  void challenge(Worker& worker, const std::shared_ptr<const BuiltKernel>& kernel);
  void bench(Station& station, const DeviceError& error);
  void leave_to_host(const std::string& reason);

  void assign(Errand& errand);
  /// An error that ends the job is left in the errand's split.
  void map(Errand& errand);
  void finished(Errand& errand, double now);

 private:
  Tool* bind(const std::shared_ptr<const BuiltKernel>& kernel);
  Errand::Ending map_on_device(Errand& errand);
  void score(const Errand& errand);

  Runtime& runtime_;
  const Stage& stage_;
  Selector& selector_;
  int job_;
  std::optional<Trace> trace_;
  double trace_seconds_ = 0;
  double verify_seconds_ = 0;
  bool verified_ = false;
  bool host_only_;
  bool kernel_output_used_ = false;
  std::deque<Worker> workers_;
  std::vector<std::unique_ptr<Tool>> tools_;
};

}  // namespace yoke
