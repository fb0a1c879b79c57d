// The scheduling policy on simulated devices and a virtual clock.

#include <cmath>

#include "schedule/simulation.hpp"
#include "support/catch.hpp"
#include "yoke/math.hpp"

namespace yoke::test {
namespace {

using Devices = std::vector<SimulatedDevice>;

const SimulatedJob in_memory{.splits = 8, .split_blocks = 256};
const SimulatedJob streamed{.splits = 2000, .split_blocks = 1, .window = 128};
constexpr double base_rate = 1e4;

Candidate known(double rate, bool shares_cores = false) {
  return {.shares_cores = shares_cores, .cost = {.held = {1 / rate, 1e5}}};
}

double share_of(const std::vector<SimulatedPart>& parts, std::size_t device, const SimulatedJob& job) {
  double records = 0;
  for (const SimulatedPart& one : parts) records += one.is_done && one.part.device == device ? one.part.count : 0;
  return records / job.records();
}

/// Over the ideal time. Requires that every record was mapped exactly once.
double excess(Devices& devices, const SimulatedJob& job) {
  const double ideal = ideal_seconds(devices, job);
  const auto parts = simulate(devices, job);
  std::vector<int> times(job.splits * job.split_blocks);
  for (const auto& [part, start, end, is_done] : parts) {
    for (std::int64_t at = part.first; is_done && at < part.first + part.count; at += job.block_records) {
      ++times.at(part.split * job.split_blocks + at / job.block_records);
    }
  }
  REQUIRE(std::ranges::count(times, 1) == std::ssize(times));
  REQUIRE(parts.back().end >= ideal * (1 - 1e-9));
  return parts.back().end / ideal - 1;
}

TEST_CASE("unknown devices end within 5% of the ideal", "[selector]") {
  const SimulatedJob job = GENERATE(in_memory, streamed);
  const double ratio = GENERATE(0.01, 0.3, 1.0, 3.0, 10.0, 100.0);
  const std::string trouble = GENERATE("none", "slow link", "slows", "speeds up", "hangs", "dies");
  Devices devices{{base_rate}, {.rate = ratio * base_rate, .launch_seconds = 1e-5}, {2 * base_rate}};
  SimulatedDevice& odd = devices[1];
  const double midway = ideal_seconds(devices, job) / 2;
  if (trouble == "slow link") odd.link_rate = odd.rate / 8;
  if (trouble == "slows" || trouble == "speeds up" || trouble == "hangs") odd.changes_at = midway;
  if (trouble == "slows") odd.later_rate = odd.rate / 10;
  if (trouble == "speeds up") odd.later_rate = odd.rate * 3;
  if (trouble == "dies") odd.dies_at = midway;
  CAPTURE(job.splits, ratio, trouble);
  CHECK(excess(devices, job) < 0.05);
}

TEST_CASE("any devices, whatever history says of them, map every record once", "[selector]") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    auto uniform = [&, draw = 0]() mutable { return static_cast<double>(random_bits(seed, draw++) % 1000) / 1000; };
    Devices devices;
    for (std::uint64_t i = 0; i < 2 + seed % 3; ++i) {
      SimulatedDevice& device = devices.emplace_back(SimulatedDevice{base_rate * std::pow(100, uniform())});
      if (uniform() < 0.7) device.candidate = known(device.rate * std::pow(400, uniform()) / 20);
      device.candidate.shares_cores = i == 0 || (i == 1 && uniform() < 0.3);
      if (device.candidate.shares_cores) continue;
      if (uniform() < 0.3) device.link_rate = device.rate * uniform() + 1;
      if (uniform() < 0.3) device.changes_at = 5 * uniform();
      if (uniform() < 0.3) device.dies_at = 5 * uniform();
    }
    CAPTURE(seed);
    excess(devices, {.splits = 1 + int(seed), .split_blocks = 1 + int(seed % 9), .window = 1 + int(seed % 7)});
  }
}

TEST_CASE("a device known to be slow does not hold up the tail", "[selector]") {
  Devices devices{{.rate = base_rate, .candidate = known(base_rate)},
                  {.rate = 100 * base_rate, .candidate = known(100 * base_rate)}};
  const SimulatedJob job{.splits = 50, .split_blocks = 1};
  CHECK(share_of(simulate(devices, job), 0, job) == 0);
}

TEST_CASE("devices on the same cores take turns, and the faster keeps them", "[selector]") {
  const double ratio = GENERATE(0.2, 5.0);
  Devices devices{{.rate = base_rate, .candidate = known(base_rate, true)},
                  {.rate = ratio * base_rate, .candidate = {.shares_cores = true, .on_trial = true}}};
  const auto parts = simulate(devices, in_memory);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].part.device != parts[i - 1].part.device) CHECK(parts[i].start >= parts[i - 1].end);
  }
  CHECK(share_of(parts, 1, in_memory) > 0);
  CHECK(share_of(parts, ratio > 1 ? 0 : 1, in_memory) < 0.02);
}

TEST_CASE("measurements overrule a history that flatters a device", "[selector]") {
  const bool on_same_cores = GENERATE(false, true);
  Devices devices{{.rate = 10 * base_rate, .candidate = known(10 * base_rate, on_same_cores)},
                  {.rate = base_rate, .candidate = known(50 * base_rate, on_same_cores)}};
  CHECK(share_of(simulate(devices, streamed), 1, streamed) < (on_same_cores ? 0.02 : 0.11));
  CHECK(devices[1].candidate.cost.held.mean > devices[0].candidate.cost.held.mean);
}

TEST_CASE("splits stay on the device that holds them", "[selector]") {
  const SimulatedJob job{.splits = 32, .split_blocks = 16};
  const SimulatedDevice card{.rate = 50 * base_rate, .link_rate = 2 * base_rate};
  Devices devices{{base_rate}, card, card};
  for (std::size_t split = 0; split < 32; ++split) devices[1 + split / 16].held.insert(split);
  simulate(devices, job);
  const auto parts = simulate(devices, job);
  CHECK(parts.back().end < 1.08 * job.records() / (101 * base_rate));
  CHECK(devices[1].held.size() == 16);
  CHECK(devices[2].held.size() == 16);
}

TEST_CASE("cores are set aside only for a device that needs them", "[selector]") {
  const double feeding = GENERATE(0.05, 1.0);
  Devices devices{{.rate = base_rate, .candidate = {.shares_cores = true, .width = 4, .on_trial = true}},
                  {.rate = 3 * base_rate, .link_rate = 9 * base_rate, .feeding = feeding}};
  std::set<int> cores;
  for (const SimulatedPart& one : simulate(devices, in_memory)) {
    if (one.part.device == 0 && one.start > 10 && one.end < 30) cores.insert(one.part.cores);
  }
  CHECK(cores == std::set{feeding < 0.5 ? 0 : 3});
}

}  // namespace
}  // namespace yoke::test
