#pragma once

#include <string>

namespace yoke::bench {

/// The selector beside round-robin and fixed shares, on simulated devices.
std::string simulated_schedules();

/// One job whose reading is throttled, and an I/O-bound job beside a compute-bound one. 0 threads means all.
std::string overlapped_jobs(int threads, int runs);

}  // namespace yoke::bench
