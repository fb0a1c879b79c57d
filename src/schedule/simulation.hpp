#pragma once

// One job on simulated devices and a virtual clock, to test and to compare policies.

#include <limits>
#include <set>

#include "schedule/selector.hpp"

namespace yoke {

struct SimulatedDevice {
  static constexpr double never = std::numeric_limits<double>::infinity();

  /// Records a second.
  double rate;
  /// The same for its link; 0 if it shares the host's memory. Uploads overlap kernels.
  double link_rate = 0;
  double launch_seconds = 0;
  /// From this time on it works at `later_rate`, and at 0 it hangs.
  double changes_at = never;
  double later_rate = 0;
  /// From this time on every part fails.
  double dies_at = never;
  /// The host cores that feeding it takes.
  double feeding = 0;
  /// What the selector is told; a simulated job leaves the cost that it has learnt.
  Candidate candidate = {.on_trial = true};
  /// The splits that it holds; a simulated job adds those that it was sent.
  std::set<std::size_t> held = {};
};

struct SimulatedJob {
  std::int64_t splits = 16;
  std::int64_t split_blocks = 64;
  std::int64_t block_records = 1000;
  /// The most splits in memory.
  std::int64_t window = 256;

  double records() const { return static_cast<double>(splits * split_blocks * block_records); }
};

struct SimulatedPart {
  Part part;
  double start;
  double end;
  bool is_done;
};

/// Runs the job under the selector. The first device is the host. Returns every part in the order of their ends.
std::vector<SimulatedPart> simulate(std::vector<SimulatedDevice>& devices, const SimulatedJob& job);

/// When the job would end with no time lost and records divided at will, by one who knew what is to come.
double ideal_seconds(const std::vector<SimulatedDevice>& devices, const SimulatedJob& job);

/// When it would end with its blocks dealt beforehand, in proportion to `shares`. The work of a device that dies or
/// hangs is passed to the host at once.
double dealt_seconds(const std::vector<SimulatedDevice>& devices, const SimulatedJob& job,
                     const std::vector<double>& shares);

}  // namespace yoke
