#pragma once

#include <condition_variable>
#include <ctime>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace yoke {

inline double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Threads for tasks that mostly wait, on a device or a disk, so that no TBB worker does. They start when they are
/// needed, and take tasks in order. Thread-safe.
class Waiters {
 public:
  explicit Waiters(int most) : most_(most) {}

  /// `task` must not throw.
  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (std::ssize(tasks_) > idle_ && std::ssize(threads_) < most_) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
    posted_.notify_one();
  }

 private:
  void serve(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      if (!posted_.wait(lock, stop, [&] { return !tasks_.empty(); })) return;
      --idle_;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  int most_;
  int idle_ = 0;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace yoke
