#pragma once

#include <atomic>
#include <future>
#include <map>

#include "device/device.hpp"
#include "runtime/ledger.hpp"
#include "runtime/recorder.hpp"
#include "runtime/waiters.hpp"
#include "schedule/tuner.hpp"

namespace yoke {

/// A device with its kernels, and the threads that feed it. Thread-safe.
class Station {
 public:
  using Build = std::shared_future<std::shared_ptr<const BuiltKernel>>;

  /// Its end waits for builds, so that the next run finds them in the cache.
  Station(std::unique_ptr<Device> device, Ledger& ledger, Recorder& recorder, History& history);

  Device& device() const { return *device_; }
  const DeviceInfo& info() const { return device_->info(); }
  /// Its name in the history.
  const std::string& key() const { return key_; }

  /// Starts to build the trace's kernel in the background, unless that has begun. See Device::build.
  Build build(const Trace& traced, const KernelTuning& tuning, bool cached_only);
  /// Whether `build` has been called for that kernel.
  bool has_begun(const Trace& traced, const KernelTuning& tuning);
  /// Drops those that have ended, well or not.
  void forget_builds();
  std::shared_ptr<Tuner> tuner(const Trace& traced);

  void post(std::function<void()> task) { feeders_.post(std::move(task)); }

  /// Set once the device has failed; it then gets no more work unless the user named it.
  std::atomic<bool> benched = false;

 private:
  struct Entry {
    Build build;
    bool cached_only;
  };

  std::shared_ptr<const BuiltKernel> build_now(const ir::Program& program, const KernelTuning& tuning,
                                               bool cached_only);

  std::unique_ptr<Device> device_;
  std::string key_;
  Ledger& ledger_;
  Recorder& recorder_;
  History& history_;
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, KernelTuning>, Entry> builds_;
  std::map<std::uint64_t, std::shared_ptr<Tuner>> tuners_;
  Waiters feeders_;
};

template <class T>
bool is_ready(const std::shared_future<T>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace yoke
