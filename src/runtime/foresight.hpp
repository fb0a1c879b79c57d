#pragma once

#include <mutex>
#include <set>
#include <utility>

#include "schedule/history.hpp"

namespace yoke {

/// Remembers which readings of input were followed by a job that a device sped up. The drivers can then load during
/// the reading, and not during that job. Thread-safe.
class Foresight {
 public:
  explicit Foresight(History& history) : history_(history) {}

  /// Whether a device paid after the last reading of this kind and size, in any engine.
  bool begin_reading(std::uint64_t key) {
    const std::lock_guard lock(mutex_);
    if (readings_.size() == most_readings) readings_.clear();
    readings_.insert(key);
    bool paid = false;
    history_.change<Reading>(key, [&](Reading& reading) { paid = std::exchange(reading.device_paid, false); });
    return paid;
  }

  void device_pays() {
    const std::lock_guard lock(mutex_);
    for (const std::uint64_t key : std::exchange(readings_, {})) {
      history_.change<Reading>(key, [](Reading& reading) { reading.device_paid = true; });
    }
  }

 private:
  static constexpr std::size_t most_readings = 64;

  History& history_;
  std::mutex mutex_;
  std::set<std::uint64_t> readings_;
};

}  // namespace yoke
