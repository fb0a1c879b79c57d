#pragma once

#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <list>
#include <mutex>

#include "base/arithmetic.hpp"
#include "shuffle/budget.hpp"

namespace yoke {

/// A TBB arena for each job that is running. A job's own thread works for no other job, so none starves and none waits
/// for another's end; TBB deals its workers among the jobs that have work. Thread-safe.
class Arenas {
 public:
  Arenas(int threads, Budget& budget) : threads_(threads), budget_(budget) {}

  template <class Work>
  auto execute(const Work& work) {
    std::list<tbb::task_arena> own = borrow();
    auto give_back = [this](std::list<tbb::task_arena>* arena) {
      const std::lock_guard lock(mutex_);
      idle_.splice(idle_.begin(), *arena);
      --budget_.jobs;
    };
    const std::unique_ptr<std::list<tbb::task_arena>, decltype(give_back)> lease(&own, give_back);
    return own.front().execute(work);
  }

 private:
  std::list<tbb::task_arena> borrow() {
    const std::lock_guard lock(mutex_);
    const int jobs = ++budget_.jobs;
    // TBB bounds all arenas together only by the machine's cores.
    const int size = threads_ < cores_ ? static_cast<int>(divide_up(threads_, jobs)) : threads_;
    const auto found = std::ranges::find(idle_, size, &tbb::task_arena::max_concurrency);
    std::list<tbb::task_arena> own;
    if (found == idle_.end()) {
      own.emplace_back(size);
    } else {
      own.splice(own.begin(), idle_, found);
    }
    return own;
  }

  int threads_;
  int cores_ = tbb::info::default_concurrency();
  Budget& budget_;
  std::mutex mutex_;
  std::list<tbb::task_arena> idle_;
};

}  // namespace yoke
