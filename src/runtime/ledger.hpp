#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "yoke/devices.hpp"

namespace yoke {

/// What an engine has done, for its user to read. Thread-safe.
class Ledger {
 public:
  void add(const DeviceUse& use) {
    const std::lock_guard lock(mutex_);
    auto& all = statistics_.devices;
    auto total = std::ranges::find(all, use.device.id, [](const DeviceUse& known) { return known.device.id; });
    if (total == all.end()) total = all.insert(total, {use.device});
    total->records += use.records;
    total->transfer_seconds += use.transfer_seconds;
    total->build_seconds += use.build_seconds;
  }
  void notice(const std::string& text) { add_once(statistics_.notices, text); }
  void add_kernel(const std::string& source) { add_once(kernels_, source); }

  Statistics statistics() const {
    const std::lock_guard lock(mutex_);
    return statistics_;
  }
  std::vector<std::string> kernels() const {
    const std::lock_guard lock(mutex_);
    return kernels_;
  }

 private:
  void add_once(std::vector<std::string>& texts, const std::string& text) {
    constexpr std::size_t most_kept = 256;
    const std::lock_guard lock(mutex_);
    if (texts.size() < most_kept && std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
  }

  mutable std::mutex mutex_;
  Statistics statistics_;
  std::vector<std::string> kernels_;
};

}  // namespace yoke
