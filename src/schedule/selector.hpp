#pragma once

// Which device gets the next split. It reads no clock and knows no device, so it can be tested on simulated ones.

#include <cstdint>
#include <optional>
#include <span>

namespace yoke {

/// One device's part in one job.
struct Candidate {
  /// Of those that share the host's cores, only one works at a time.
  bool shares_cores = false;
  int slots = 1;
  bool usable = true;

  int running = 0;
  std::int64_t queued = 0;  // records in running splits
  std::int64_t done = 0;
  double busy_seconds = 0;
  double last_event = 0;
  /// Records a second in earlier jobs; 0 if unknown.
  double earlier_rate = 0;

  void start(std::int64_t records, double now);
  void finish(std::int64_t records, double now);
  /// Records a second while it is busy; 0 if unknown.
  double rate() const;
};

/// The candidate to run a split of `records` now, or none if the split should wait for a better one to come free.
/// `waiting` counts all records that have not started, these included.
std::optional<std::size_t> select_device(std::span<const Candidate> candidates, std::int64_t records,
                                         std::int64_t waiting);

}  // namespace yoke
