#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "device/disk_cache.hpp"
#include "schedule/cost.hpp"
#include "yoke/options.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {

/// What it costs to get going on this machine, in seconds.
struct Startup {
  double drivers = 0.04;
  /// To load one kernel from the cache, and to compile one.
  double load = 0.02;
  double compile = 0.8;

  /// One slow start, as after a reboot, must not put off all later ones.
  static void learn(double& seconds, double measured) { seconds += (std::min(measured, 2 * seconds) - seconds) / 4; }
};

/// What jobs of one kind have shown.
struct Experience {
  struct Known {
    Cost cost;
    bool shares_cores = true;
    /// `worked`, when the device last had a part.
    double used_at = 0;
  };

  /// By `device_key`.
  std::map<std::string, Known> devices;
  /// The jobs' seconds over all runs. The next two are readings of this clock.
  double worked = 0;
  /// Before this, no time goes on looking for better devices.
  double look_after = 0;
  /// The savings up to here have paid for a kernel.
  double paid_until = 0;
  /// What each engine must spend on verifying the trace.
  double verifying = 0;
  /// How many jobs the last engine ran.
  std::int64_t jobs_per_run = 0;

  // These last as long as the engine.
  std::int64_t jobs_in_run = 0;
  double worked_in_run = 0;
  bool is_looking = false;
  /// The devices whose shares the profile has measured.
  std::set<std::string> probed;
};

/// The search for one kernel's best tuning on one device.
struct TuningRecord {
  KernelTuning best;
  std::vector<KernelTuning> tried;
  /// The kernel's seconds since the last tuning was tried.
  double worked = 0;
};

/// What followed the last reading of one kind and size of input.
struct Reading {
  bool device_paid = false;
};

/// What an engine has measured, and the engines before it. An entry that is absent or damaged starts afresh.
/// Thread-safe.
class History {
 public:
  /// Engines share entries only if they have the same `setting`.
  History(const std::string& cache_dir, std::string setting);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  /// For Startup, Experience, TuningRecord and Reading.
  template <class Entry>
  Entry recall(std::uint64_t key = 0) {
    const std::lock_guard lock(mutex_);
    return entry<Entry>(key);
  }
  template <class Entry, class Change>
  void change(std::uint64_t key, const Change& change) {
    constexpr double seconds_between_saves = 10;
    const std::lock_guard lock(mutex_);
    change(entry<Entry>(key));
    if (since_save_.seconds() > seconds_between_saves) save();
  }

 private:
  template <class Entry>
  struct Kept {
    Entry entry;
    std::string saved;
  };
  template <class Entry>
  using Table = std::map<std::uint64_t, Kept<Entry>>;

  template <class Entry>
  Entry& entry(std::uint64_t key);
  template <class Entry>
  std::string name_of(std::uint64_t key) const;
  template <class Entry>
  void save(Table<Entry>& table);
  void save();

  std::mutex mutex_;
  DiskCache files_;
  std::string setting_;
  std::tuple<Table<Startup>, Table<Experience>, Table<TuningRecord>, Table<Reading>> tables_;
  Stopwatch since_save_;
};

}  // namespace yoke
