#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "yoke/devices.hpp"
#include "yoke/options.hpp"

namespace yoke {

/// What mapping one record takes, counted from the functor's trace.
struct Work {
  /// Arithmetic and comparisons; a multiply-add counts twice.
  double operations = 0;
  /// Those of `operations` that are in double.
  double double_operations = 0;
  /// Bytes that must come from memory or go to it: records, results, and broadcasts too large for a cache.
  double memory_bytes = 0;
  /// Bytes of all loads and stores. Records that are mapped together share a load from the same place.
  double cache_bytes = 0;
};

/// What an engine with EngineOptions::profile has done. Times are seconds since the engine was made.
struct Profile {
  enum class Activity : std::uint8_t {
    Read,
    Parse,
    Map,
    Transfer,  // within a Map
    Discard,   // a map that failed or was recalled, and ran again elsewhere
    Combine,   // partitioning, merging and storing a split's output
    Finish,    // the shuffle or sort after a job's last split
    Build,     // loading drivers, and building or loading kernels
    Probe,     // measuring for this profile; no part of the job
  };

  struct Span {
    Activity activity;
    /// A device's id.
    std::string device;
    /// An index into `jobs`, or -1.
    int job;
    /// Spans of one thread never overlap, except by nesting. Threads are numbered from 0.
    int thread;
    double begin;
    double end;
    std::int64_t records = 0;
  };

  /// The speed of a job's map on a part of one device.
  struct Share {
    std::string device;
    int compute_units;
    double records_per_second;
  };

  /// What one device did for one job.
  struct Use {
    std::int64_t records = 0;
    /// How long all of the device would have taken for them.
    double seconds = 0;
  };

  /// One pass over a dataset.
  struct Job {
    /// Jobs with one `kind` ran the same functor on data of the same shape, as the rounds of an iteration do.
    std::uint64_t kind = 0;
    /// The mangled type of the functor, with its emits and arguments; empty for a pass without a map.
    std::string functor = {};
    double begin = 0;
    double end = 0;
    std::int64_t records = 0;
    /// By device id.
    std::map<std::string, Use> uses = {};
    /// Why it ran where it did, as lower-case clauses.
    std::vector<std::string> reasons = {};
    /// Absent for a functor that cannot be traced.
    std::optional<Work> work = {};
    /// Measured once for each kind that takes long enough, by mapping some records again.
    std::vector<Share> shares = {};
  };

  std::vector<DeviceInfo> devices;
  std::vector<Job> jobs;
  std::vector<Span> spans;
  std::vector<std::string> notices;
};

/// The ceilings of one of an engine's devices, on `options.threads` cores if it runs on the host's. The first call
/// measures them, best while nothing else runs; later ones read them from the cache folder. Throws DeviceError.
Ceilings measure_ceilings(const DeviceInfo& device, const EngineOptions& options = {});

/// Lines of text on where each stage ran, and why.
std::string explain(const Profile& profile);

/// Trace-event JSON, as Perfetto loads it.
std::string perfetto_trace(const Profile& profile);

/// How an iterative job neared its end.
struct Convergence {
  /// What `values` measure, such as "change of the ranks".
  std::string measure = {};
  /// One for each iteration.
  std::vector<double> values = {};
};

struct PageOptions {
  std::string title = "Yoke";
  /// By device id. A device without them gets no rooflines.
  std::map<std::string, Ceilings> ceilings = {};
  Convergence convergence = {};
};

/// One HTML page that refers to nothing outside itself.
std::string profile_page(const Profile& profile, const PageOptions& options = {});

}  // namespace yoke
