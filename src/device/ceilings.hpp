#pragma once

// Measuring ceilings: what the host and OpenCL devices do alike.

#include <functional>

#include "device/disk_cache.hpp"
#include "yoke/devices.hpp"
#include "yoke/options.hpp"

namespace yoke {

/// Independent multiply-adds that fill two pipelines of up to six stages, and fit in sixteen registers.
inline constexpr int peak_chains = 12;
/// What a core reads again and again: more than its first cache holds, and less than its second.
inline constexpr std::int64_t cached_bytes_per_core = 128 << 10;

/// Bytes of which so many compute units, with so large a last cache, keep next to nothing.
std::int64_t uncached_bytes(std::int64_t last_cache_bytes, std::int64_t units);

/// The most that `run` did in a second, over some 50 ms of calls. It repeats its work as often as it is told, and
/// returns how much that was.
double peak_rate(const std::function<double(int repeats)>& run);

/// Names a device's ceilings on so many compute units.
std::string ceilings_key(const DeviceInfo& device, int units);
std::optional<Ceilings> load_ceilings(const DiskCache& cache, const std::string& key);
void store_ceilings(const DiskCache& cache, const std::string& key, const Ceilings& ceilings);

/// As an earlier run measured them, or else measured now. `options.threads` and `options.cache_dir` must be settled.
Ceilings host_ceilings(const EngineOptions& options);

}  // namespace yoke
