#pragma once

// What holds a stage back on a device, and how little of the device it needs.

#include "profile/stages.hpp"

namespace yoke::profile {

/// The fractions of its device's ceilings that a kernel reached while it ran.
struct Attained {
  double compute;
  double memory;
  double cache;
};

/// Nothing unless the stage's work was counted and it took time on the device.
std::optional<Attained> attained(const StageSummary& stage, const std::string& device, const Ceilings& ceilings);

struct Bottleneck {
  /// "compute", "memory", "cache", "transfer", "I/O", "shuffle", "latency or overhead", or "unknown".
  std::string name;
  std::string evidence;
};

Bottleneck bottleneck(const StageSummary& stage, const std::string& device, const std::optional<Attained>& reached);

/// For each number of the device's compute units that was tried, the fraction of its best speed that the stage kept.
std::map<int, double> relative_speeds(const StageSummary& stage, const std::string& device);

inline constexpr double enough_speed = 0.9;

struct Sufficient {
  int compute_units;
  /// The most that were tried.
  int of;
};

/// The fewest compute units on which the stage kept `enough_speed`.
std::optional<Sufficient> smallest_share(const StageSummary& stage, const std::string& device);

}  // namespace yoke::profile
