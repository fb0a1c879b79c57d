#include "device/ceilings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

using Stored = std::array<double, 5>;

}  // namespace

std::int64_t uncached_bytes(std::int64_t last_cache_bytes, std::int64_t units) {
  // A processor may report the caches of all its dies, of which a few cores reach only their own.
  const std::int64_t reached = std::min(last_cache_bytes, units * (16 << 20));
  return std::clamp<std::int64_t>(4 * reached, 128 << 20, 512 << 20);
}

double peak_rate(const std::function<double(int)>& run) {
  constexpr double long_enough = 0.004;  // to hide a launch
  constexpr int trials = 8;
  run(1);  // a driver may compile now, and pages are yet to be mapped
  double best = 0;
  for (int repeats = 1, trial = 0; trial < trials;) {
    const Stopwatch watch;
    const double done = run(repeats);
    const double seconds = watch.seconds();
    best = std::max(best, done / seconds);
    if (seconds >= long_enough || repeats >= 1 << 26) {
      ++trial;
    } else {
      repeats *= seconds < long_enough / 16 ? 8 : 2;
    }
  }
  return best;
}

std::string ceilings_key(const DeviceInfo& device, int units) {
  return fmt::format("ceilings\n{}\n{}\n{}", device.name, device.driver, units);
}

std::optional<Ceilings> load_ceilings(const DiskCache& cache, const std::string& key) {
  const auto bytes = cache.load(key);
  if (!bytes || bytes->size() != sizeof(Stored)) return {};
  Stored rates;
  std::memcpy(rates.data(), bytes->data(), sizeof rates);
  return Ceilings{rates[0], rates[1], rates[2], rates[3], rates[4], true};
}

void store_ceilings(const DiskCache& cache, const std::string& key, const Ceilings& ceilings) {
  const Stored rates{ceilings.operations, ceilings.double_operations, ceilings.memory_bytes, ceilings.cache_bytes,
                     ceilings.link_bytes};
  cache.store(key, {reinterpret_cast<const char*>(rates.data()), sizeof rates});
}

}  // namespace yoke
