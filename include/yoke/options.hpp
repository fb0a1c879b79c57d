#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace yoke {

enum class KernelShape : std::uint8_t {
  OfDevice,
  Cpu,  // chunks of records, widened into vector lanes
  Gpu,  // a record per work-item
};

/// Overrides for testing and tuning. A zero leaves the choice to Yoke.
struct KernelTuning {
  KernelShape shape = KernelShape::OfDevice;
  int lanes = 0;    // records per vector: 1, 4, 8 or 16
  int packets = 0;  // vectors per step: 1, 2 or 4
  int jam = 0;      // iterations of an outer loop that share one inner loop
  int group = 0;    // work-items per group in the GPU shape: a power of two, at most 256

  auto operator<=>(const KernelTuning&) const = default;
};

/// How far a task has come. `total` is 0 where it is not known.
struct Progress {
  std::string_view task;
  std::int64_t done;
  std::int64_t total;
};

struct EngineOptions {
  /// "auto", or a comma-separated list of "host", "cpu", "gpu" and the ids that yoke::list_devices gives.
  /// "cpu" and "gpu" mean every OpenCL device of that type.
  std::string device = "auto";
  /// Host cores to use, OpenCL's CPU devices included; 0 for all.
  int threads = 0;
  /// Bytes for the jobs' data: stored datasets, the shuffle and records in flight. Beyond that they spill to disk.
  /// 0 for three quarters of the memory of the machine or its cgroup.
  std::int64_t memory = 0;
  /// Where they spill to. Empty for $TMPDIR, or else /var/tmp.
  std::string spill_dir = {};
  /// For built kernels and measured speeds. Empty for $YOKE_CACHE_DIR, or else yoke/ in the XDG cache folder.
  std::string cache_dir = {};
  /// Called now and then while a job runs, from one thread at a time.
  std::function<void(const Progress&)> on_progress = {};

  /// Records per split, rounded up to whole blocks; 0 to choose. No result depends on it.
  std::int64_t split_records = 0;
  /// Bytes for all buffers on a device, two thirds of which may keep cached records; 0 for 3/4 of its memory.
  std::int64_t device_memory = 0;
  /// Copies buffers as for a discrete GPU, even to a device that shares the host's memory.
  bool copy_buffers = false;
  /// Treats every OpenCL device as one without double precision, whose kernels emulate it in integers.
  bool hide_double = false;
  KernelTuning kernel = {};
  /// Tries every tuning of each kernel as early as it can, not only once that would pay.
  bool tune = false;

  /// What Engine::profile gives.
  enum class Profiling : std::uint8_t {
    Off,
    Timeline,  // jobs, reasons and spans
    Full,      // also each kernel's counts and its speed on shares of a device, which takes time
  };
  Profiling profile = Profiling::Off;
  /// If set, a launch that fails is saved in this folder, with its data, for yoke::replay_launch.
  std::string dump_dir = {};
};

}  // namespace yoke
