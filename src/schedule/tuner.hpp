#pragma once

#include <array>
#include <functional>
#include <optional>

#include "schedule/history.hpp"

namespace yoke {

/// Climbs towards a kernel's best tuning on one device. The best so far and one of its neighbours take turns at a job's
/// parts, so both meet the same data and the same load. Thread-safe.
class Tuner {
 public:
  Tuner(History& history, std::uint64_t key) : history_(history), key_(key) {}

  /// All zeros at first.
  KernelTuning best() const { return history_.recall<TuningRecord>(key_).best; }

  /// The tuning to try against the best. A new one is chosen from `neighbours` only if `eager`, or if the kernel has
  /// run for twenty compilations' time since the last and has `seconds_ahead` enough to hide another.
  std::optional<KernelTuning> challenger(const std::function<std::vector<KernelTuning>()>& neighbours,
                                         double seconds_ahead, bool eager);
  bool is_challengers_turn();

  /// A part's time in a duel with `challenger`. Returns whether that duel has ended.
  bool report(const KernelTuning& champion, const KernelTuning& challenger, bool by_challenger, double per_record);
  /// For a challenger that cannot run.
  void disqualify(const KernelTuning& challenger);
  void worked(double seconds);

 private:
  void conclude(const std::optional<KernelTuning>& beaten);

  History& history_;
  std::uint64_t key_;
  std::mutex mutex_;
  std::optional<KernelTuning> challenger_;
  /// The champion's, and the challenger's.
  std::array<std::vector<double>, 2> times_;
};

}  // namespace yoke
