#pragma once

// The host's half of emitting from a kernel; yoke/detail/region.hpp has the other.

#include <atomic>
#include <functional>
#include <span>

#include "device/split.hpp"
#include "yoke/detail/region.hpp"

namespace yoke {

/// A little more than `each` for each record.
inline std::int64_t with_margin(double each, std::int64_t records) {
  return static_cast<std::int64_t>(1.3 * each * static_cast<double>(records));
}

/// How much room a run of records needs, going by the last records that were mapped. Thread-safe.
class RoomGuess {
 public:
  std::int64_t rows(std::int64_t records) const { return 2 + with_margin(rows_per_record_, records); }
  std::int64_t pool_bytes(std::int64_t records) const { return with_margin(pool_per_record_, records); }

  void learn(std::int64_t records, std::int64_t rows, std::int64_t pool_bytes) {
    rows_per_record_ = static_cast<double>(rows) / static_cast<double>(records);
    pool_per_record_ = static_cast<double>(pool_bytes) / static_cast<double>(records);
  }

 private:
  std::atomic<double> rows_per_record_ = 1;
  std::atomic<double> pool_per_record_ = 0;
};

/// Gives each block a region in host memory, and launches again those that did not fit. Thread-safe.
class RegionLauncher {
 public:
  /// Runs the kernel on these regions of `memory`, and brings both up to date. Returns false if a record faulted.
  using Launch = std::function<bool(std::span<detail::Region> regions, std::span<std::byte> memory)>;

  explicit RegionLauncher(const Stage& stage) : stage_(stage) {}

  /// Fills `split.emitted`, with a region for each block. Returns false if a record faulted.
  bool map(Split& split, const Launch& launch);

 private:
  const Stage& stage_;
  RoomGuess guess_;
};

}  // namespace yoke
