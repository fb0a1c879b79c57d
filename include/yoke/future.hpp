#pragma once

#include <chrono>
#include <future>
#include <stop_token>
#include <utility>

#include "yoke/error.hpp"

namespace yoke {
namespace detail {

/// What stops the jobs that this thread runs.
std::stop_token& stop_token_of_thread();

}  // namespace detail

/// The result of Engine::submit. Destroying it waits for the work to end.
template <class T>
class [[nodiscard]] Future {
 public:
  template <class Work>
  explicit Future(Work work) {
    result_ = std::async(std::launch::async, [stop = stop_.get_token(), work = std::move(work)]() mutable {
      detail::stop_token_of_thread() = stop;
      return work();
    });
  }

  /// Waits, and returns what the work returned or throws what it threw. Call it once.
  T get() { return result_.get(); }
  /// Whether the work has ended, after waiting for that for at most `time`.
  bool is_ready(std::chrono::duration<double> time = {}) const {
    return result_.wait_for(time) == std::future_status::ready;
  }
  /// Makes the work's present job, or else its next, throw Cancelled. That job changes no State or Counter.
  void cancel() { stop_.request_stop(); }

 private:
  std::stop_source stop_;
  std::future<T> result_;
};

}  // namespace yoke
