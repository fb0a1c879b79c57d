// The scheduling policy on simulated devices and a virtual clock.

#include "schedule/selector.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "support/catch.hpp"

namespace yoke::test {
namespace {

constexpr std::int64_t split_records = 1000;

struct Simulated {
  double splits_per_second;
  Candidate candidate = {};
};

struct Run {
  double seconds = 0;
  std::vector<std::int64_t> splits;
  bool cores_were_shared = false;
};

/// Each device works through the splits that it is given one after another.
Run simulate(const std::vector<Simulated>& devices, std::int64_t splits) {
  std::vector<Candidate> candidates;
  for (const Simulated& device : devices) candidates.push_back(device.candidate);
  std::vector<double> free_at(devices.size());
  std::multimap<double, std::size_t> endings;
  Run run{.splits = std::vector<std::int64_t>(devices.size())};
  while (splits > 0 || !endings.empty()) {
    if (const auto chosen =
            splits > 0 ? select_device(candidates, split_records, splits * split_records) : std::nullopt) {
      candidates[*chosen].start(split_records, run.seconds);
      free_at[*chosen] = std::max(free_at[*chosen], run.seconds) + 1 / devices[*chosen].splits_per_second;
      endings.emplace(free_at[*chosen], *chosen);
      --splits;
      run.cores_were_shared |= std::ranges::count_if(candidates, [](const Candidate& one) {
                                 return one.shares_cores && one.running > 0;
                               }) > 1;
      continue;
    }
    REQUIRE_FALSE(endings.empty());  // or the job would wait for ever
    const auto ending = endings.extract(endings.begin());
    run.seconds = ending.key();
    candidates[ending.mapped()].finish(split_records, run.seconds);
    ++run.splits[ending.mapped()];
  }
  return run;
}

TEST_CASE("unequal devices finish together", "[selector]") {
  const double fast = GENERATE(1, 3, 20);
  const int slots = GENERATE(1, 2);
  const Run run = simulate({{1, {.slots = slots}}, {fast, {.slots = slots}}, {2, {.slots = slots}}}, 500);
  CHECK(run.seconds <= 1.03 * 500 / (3 + fast));
}

TEST_CASE("a device known to be slow does not hold up the tail", "[selector]") {
  const Run run = simulate({{1, {.earlier_rate = split_records}}, {100, {.earlier_rate = 100 * split_records}}}, 50);
  CHECK(run.splits == std::vector<std::int64_t>{0, 50});
}

TEST_CASE("devices on the same cores take turns, and the faster keeps them", "[selector]") {
  const double second = GENERATE(0.2, 5.0);
  const Candidate on_cores{.shares_cores = true, .slots = 2};
  const Run run = simulate({{1, on_cores}, {second, on_cores}, {1}}, 200);
  CHECK_FALSE(run.cores_were_shared);
  CHECK(run.splits[second > 1 ? 0 : 1] == 1);
  CHECK(run.splits[2] > 0);
}

TEST_CASE("measurements overrule a history that flatters a device", "[selector]") {
  const Run run = simulate({{1, {.shares_cores = true, .earlier_rate = 50 * split_records}},
                            {10, {.shares_cores = true, .earlier_rate = 10 * split_records}}},
                           200);
  CHECK(run.splits[0] <= 2);
}

TEST_CASE("an unusable device gets nothing", "[selector]") {
  CHECK(simulate({{100, {.usable = false}}, {1}}, 10).splits == std::vector<std::int64_t>{0, 10});
}

}  // namespace
}  // namespace yoke::test
