#include "profile/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "profile/names.hpp"

namespace yoke::profile {
namespace {

using enum Profile::Activity;

/// Below this fraction of every ceiling, none of them explains a kernel's speed.
constexpr double near_a_roof = 0.3;

double over(double amount, double ceiling) { return ceiling > 0 ? amount / ceiling : 0; }

}  // namespace

std::optional<Attained> attained(const StageSummary& stage, const std::string& device, const Ceilings& ceilings) {
  const auto use = stage.uses.find(device);
  if (!stage.work || use == stage.uses.end() || use->second.seconds <= 0) return {};
  const Work& work = *stage.work;
  const double speed = static_cast<double>(use->second.records) / use->second.seconds;
  return Attained{speed * (over(work.operations - work.double_operations, ceilings.operations) +
                           over(work.double_operations, ceilings.double_operations)),
                  speed * over(work.memory_bytes, ceilings.memory_bytes),
                  speed * over(work.cache_bytes, ceilings.cache_bytes)};
}

Bottleneck bottleneck(const StageSummary& stage, const std::string& device, const std::optional<Attained>& reached) {
  auto seconds = [&](const auto& counts) { return Intervals::of(stage.spans, counts).seconds(); };
  auto seconds_here = [&](Profile::Activity activity) {
    return seconds([&](const auto& span) { return span.activity == activity && span.device == device; });
  };
  const double mapping = seconds([](const auto& span) { return span.activity == Map; });
  const double reading = seconds(is_io);
  const double shuffling =
      seconds([](const auto& span) { return span.activity == Combine || span.activity == Finish; });
  auto against_mapping = [&](std::string_view what, double taken) {
    return fmt::format("{} took {}{}", what, duration(taken), mapping > 0 ? ", mapping " + duration(mapping) : "");
  };
  if (reading > std::max(mapping, shuffling)) return {"I/O", against_mapping("reading and parsing", reading)};
  if (shuffling > 0 && mapping == 0) return {"I/O", against_mapping("storing or writing", shuffling)};
  if (shuffling > mapping) return {"shuffle", against_mapping("combining and storing", shuffling)};
  if (const double copying = over(seconds_here(Transfer), seconds_here(Map)); copying > 0.5) {
    return {"transfer", fmt::format("copies took {} of the device's time", percent(copying))};
  }
  if (!reached) return {"unknown", stage.work ? "the device's ceilings were not measured" : "its work was not counted"};

  const auto [fraction, roof] = std::max<std::pair<double, std::string>>(
      {{reached->compute, "compute"}, {reached->memory, "memory"}, {reached->cache, "cache"}});
  if (fraction >= near_a_roof) return {roof, fmt::format("{} of the {} roof", percent(fraction), roof)};
  return {"latency or overhead", fmt::format("at most {} of any roof", percent(fraction))};
}

std::map<int, double> relative_speeds(const StageSummary& stage, const std::string& device) {
  std::map<int, double> speeds;
  double best = 0;
  for (const Profile::Share& share : stage.shares) {
    if (share.device != device) continue;
    speeds[share.compute_units] = std::max(speeds[share.compute_units], share.records_per_second);
    best = std::max(best, share.records_per_second);
  }
  for (auto& [units, speed] : speeds) speed = over(speed, best);
  return speeds;
}

std::optional<Sufficient> smallest_share(const StageSummary& stage, const std::string& device) {
  const std::map<int, double> speeds = relative_speeds(stage, device);
  for (const auto& [units, speed] : speeds) {
    if (speed >= enough_speed) return Sufficient{units, speeds.rbegin()->first};
  }
  return {};
}

}  // namespace yoke::profile
