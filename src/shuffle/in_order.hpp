#pragma once

#include <tbb/parallel_pipeline.h>

#include <cstdint>
#include <functional>

namespace yoke {

/// Calls `prepare(i)` for each i in [0, count), at most `at_once` ahead, and what it returns one at a time and in
/// order.
inline void prepare_in_order(std::int64_t count, int at_once,
                             const std::function<std::function<void()>(std::int64_t)>& prepare) {
  using Commit = std::function<void()>;
  std::int64_t next = 0;
  auto number = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next++;
  };
  tbb::parallel_pipeline(at_once, tbb::make_filter<void, std::int64_t>(tbb::filter_mode::serial_in_order, number) &
                                      tbb::make_filter<std::int64_t, Commit>(tbb::filter_mode::parallel, prepare) &
                                      tbb::make_filter<Commit, void>(tbb::filter_mode::serial_in_order,
                                                                     [](const Commit& commit) { commit(); }));
}

}  // namespace yoke
