#pragma once

#include <sys/resource.h>
#include <tbb/flow_graph.h>

#include <atomic>

#include "runtime/waiters.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {

/// Runs a job's reads. Those from the page cache are best done by the thread that goes on to parse them. Once reads
/// are seen to wait, they move to threads of their own, and run ahead while every core computes.
class Reader {
 public:
  /// Reads that are given one at a time run in that order if there is one thread.
  explicit Reader(int threads) : waiters_(threads) {}

  /// Calls `read` and `then`, which must not throw. The graph waits for both.
  template <class Read, class Then>
  void run(tbb::flow::graph& graph, const Read& read, const Then& then) {
    constexpr double worth_threads = 0.001;
    if (waited_ > worth_threads) {
      graph.reserve_wait();
      return waiters_.post([&graph, read, then] {
        read();
        then();
        graph.release_wait();
      });
    }
    const long sleeps_before = sleeps();
    const double cpu_before = thread_cpu_seconds();
    const Stopwatch watch;
    read();
    if (sleeps() > sleeps_before) waited_ += watch.seconds() - (thread_cpu_seconds() - cpu_before);
    then();
  }

 private:
  static long sleeps() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  }

  std::atomic<double> waited_ = 0;
  Waiters waiters_;
};

}  // namespace yoke
