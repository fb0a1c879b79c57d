#pragma once

// The host's half of emitting from a kernel; yoke/detail/region.hpp has the other.

#include <atomic>
#include <functional>
#include <span>

#include "device/split.hpp"
#include "yoke/detail/region.hpp"

namespace yoke {

/// Guesses how much room a stage's output needs, and launches again the runs of records that did not fit. Thread-safe.
class RegionLauncher {
 public:
  /// Runs the kernel on these regions of `memory`, and brings both up to date. Returns false if a record faulted.
  using Launch = std::function<bool(std::span<detail::Region> regions, std::span<std::byte> memory)>;

  explicit RegionLauncher(const Stage& stage) : stage_(stage) {}

  /// Fills `split.emitted`, with a region for each `run_records` records. Returns false if a record faulted.
  bool map(Split& split, std::int64_t run_records, const Launch& launch);

 private:
  const Stage& stage_;
  std::atomic<double> rows_per_record_ = 1;
  std::atomic<double> pool_per_record_ = 0;
};

}  // namespace yoke
