#include <fmt/core.h>

#include "bench/scheduling.hpp"
#include "schedule/simulation.hpp"

namespace yoke::bench {
namespace {

constexpr double host_rate = 1e5;
constexpr SimulatedJob job{.splits = 8, .split_blocks = 64};

std::string row(const std::string& label, std::vector<SimulatedDevice> devices) {
  const double ideal = ideal_seconds(devices, job);
  std::vector<double> by_rate;
  for (const SimulatedDevice& one : devices)
    by_rate.push_back(one.link_rate > 0 ? std::min(one.rate, one.link_rate) : one.rate);
  const double in_turn = dealt_seconds(devices, job, std::vector<double>(devices.size(), 1));
  const double in_shares = dealt_seconds(devices, job, by_rate);
  return fmt::format("  {:<40}{:>9.3f}{:>13.3f}{:>14.3f}\n", label, simulate(devices, job).back().end / ideal,
                     in_turn / ideal, in_shares / ideal);
}

}  // namespace

std::string simulated_schedules() {
  std::string table = fmt::format(
      "Simulated: a host and one device on a virtual clock; makespan over the ideal. The selector starts knowing\n"
      "nothing; fixed shares know the first speeds; neither baseline pays for launches or for noticing a failure\n"
      "  {:<40}{:>9}{:>13}{:>14}\n",
      "device", "selector", "round-robin", "fixed shares");
  const SimulatedDevice host{host_rate};
  for (const double ratio : {1, 3, 10, 100}) {
    table += row(fmt::format("{}x the host", ratio), {host, {.rate = ratio * host_rate, .launch_seconds = 2e-5}});
  }
  const SimulatedDevice card{.rate = 10 * host_rate, .launch_seconds = 2e-5};
  const double midway = ideal_seconds({host, card}, job) / 2;
  auto troubled = [&](const std::string& label, const auto& change) {
    SimulatedDevice device = card;
    change(device);
    table += row("10x, " + label, {host, device});
  };
  troubled("behind a link as slow as the host", [](SimulatedDevice& device) { device.link_rate = host_rate; });
  troubled("slowing to 0.5x midway", [&](SimulatedDevice& device) {
    device.changes_at = midway;
    device.later_rate = host_rate / 2;
  });
  troubled("hanging midway", [&](SimulatedDevice& device) { device.changes_at = midway; });
  troubled("dying midway", [&](SimulatedDevice& device) { device.dies_at = midway; });
  return table;
}

}  // namespace yoke::bench
