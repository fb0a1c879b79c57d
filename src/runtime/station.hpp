#pragma once

#include <tbb/concurrent_queue.h>

#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "device/device.hpp"
#include "runtime/ledger.hpp"

namespace yoke {

/// A device with its kernels, and the threads that wait on it so that no TBB worker does. Thread-safe.
class Station {
 public:
  using Build = std::shared_future<std::shared_ptr<const BuiltKernel>>;

  Station(std::unique_ptr<Device> device, Ledger& ledger) : device_(std::move(device)), ledger_(ledger) {}
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  /// Waits for builds, so that the next run finds them in the cache.
  ~Station();

  const Device& device() const { return *device_; }

  /// Starts to build the trace's kernel in the background, unless that has begun. See Device::build.
  Build build(const Trace& traced, bool cached_only);

  /// Runs `task`, which must not throw, on one of the device's threads.
  void submit(std::function<void()> task);

  /// Set once the device has failed; it then gets no more work unless the user named it.
  std::atomic<bool> benched = false;

 private:
  struct Entry {
    Build build;
    bool cached_only;
  };

  std::unique_ptr<Device> device_;
  Ledger& ledger_;
  std::mutex mutex_;
  std::map<std::uint64_t, Entry> builds_;
  tbb::concurrent_bounded_queue<std::function<void()>> tasks_;
  std::vector<std::jthread> feeders_;
};

template <class T>
bool is_ready(const std::shared_future<T>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace yoke
