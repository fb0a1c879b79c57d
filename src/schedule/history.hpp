#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace yoke {

/// What earlier jobs of one kind have shown.
struct Experience {
  /// Records a second, by device id.
  std::map<std::string, double> rates;
  /// Spent on the host so far: the most that a kernel could have saved.
  double host_seconds = 0;

  /// 0 if unknown.
  double rate_of(const std::string& device) const { return rates.contains(device) ? rates.at(device) : 0; }
};

/// Thread-safe.
class History {
 public:
  Experience recall(std::uint64_t kind) {
    const std::lock_guard lock(mutex_);
    return kinds_[kind];
  }

  void record(std::uint64_t kind, const std::string& device, double rate, double seconds) {
    const std::lock_guard lock(mutex_);
    Experience& known = kinds_[kind];
    double& mean = known.rates.try_emplace(device, rate).first->second;
    mean = (mean + rate) / 2;
    if (device == "host") known.host_seconds += seconds;
  }

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, Experience> kinds_;
};

}  // namespace yoke
