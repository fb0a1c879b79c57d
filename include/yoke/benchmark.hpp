#pragma once

#include <functional>
#include <string>
#include <vector>

#include "yoke/engine.hpp"

namespace yoke {

struct BenchmarkOptions {
  /// Values of EngineOptions::device to time beside the host. Empty for each OpenCL device, then "auto".
  std::vector<std::string> devices = {};
  /// Timed runs after the first.
  int runs = 5;
  /// The share by which each number of an answer may differ from the host's.
  double tolerance = 1e-6;
  /// For every engine, but for its device.
  EngineOptions engine = {};
};

struct Timing {
  /// The device, or the label of a reference.
  std::string label;
  std::string description;
  bool is_reference = false;
  /// The first run on a new engine, which builds its kernels or loads them from the cache, and uploads its data.
  double cold_seconds = 0;
  /// The later runs, fastest first.
  std::vector<double> warm_seconds = {};
  /// Spent copying to and from devices, in the first run and in a mean later one.
  double cold_transfer_seconds = 0;
  double warm_transfer_seconds = 0;
  std::vector<std::string> notices = {};
  /// The least that the job's functors could take at this device's ceilings. It is 0 for a reference, for several
  /// devices together, and if no functor can be traced.
  double roofline_seconds = 0;

  double median_seconds() const;
};

/// One job's timings. The first is the CPU-only baseline: the same functors on the host.
class Benchmark {
 public:
  using Answer = std::vector<double>;
  using Job = std::function<Answer()>;
  /// Makes a job's datasets on the given engine, which is not timed, and returns the job.
  using Prepare = std::function<Job(const Engine&)>;

  /// Times another implementation of the same work. Throws Error if its answer is off by more than `tolerance`.
  void add_reference(const std::string& label, const std::string& description, const Job& job, double tolerance);

  const std::vector<Timing>& timings() const { return timings_; }
  std::string table() const;
  std::string json() const;

 private:
  friend Benchmark benchmark(std::string name, const Prepare& prepare, const BenchmarkOptions& options);

  void time(Timing timing, const Job& job, double tolerance, const Engine* engine);

  std::string name_;
  int runs_ = 0;
  int threads_ = 0;
  Answer expected_;
  std::vector<Timing> timings_;
};

/// Times a job on the host and on each device. Throws Error if any run's answer differs from the host's.
Benchmark benchmark(std::string name, const Benchmark::Prepare& prepare, const BenchmarkOptions& options = {});

}  // namespace yoke
