#include <algorithm>
#include <array>

#include "profile/chart.hpp"
#include "profile/figures.hpp"
#include "profile/names.hpp"

namespace yoke::profile {
namespace {

struct Level {
  std::string_view name;
  double bandwidth;
  double Work::*bytes;
};

Markup roofline(const DeviceInfo& device, const Ceilings& ceilings, const Level& level,
                std::span<const StageSummary> stages) {
  std::map<std::size_t, Chart::Point, std::greater<>> points;  // the longest stage is drawn last, on top
  for (std::size_t i = 0; i < std::min(stages.size(), coloured_stages); ++i) {
    const auto& work = stages[i].work;
    const auto use = stages[i].uses.find(device.id);
    if (!work || use == stages[i].uses.end() ||
        std::min({use->second.seconds, work->operations, *work.*level.bytes}) <= 0) {
      continue;
    }
    points[i] = {work->operations / *work.*level.bytes, work->operations * use->second.records / use->second.seconds};
  }
  if (points.empty() || std::min(level.bandwidth, ceilings.operations) <= 0) return {};

  const double ridge = ceilings.operations / level.bandwidth;
  Chart::Point least{ridge / 10, ceilings.operations / 10};
  Chart::Point most{ridge * 10, ceilings.operations};
  for (const auto& [stage, point] : points) {
    least = {std::min(least.x, point.x), std::min(least.y, point.y)};
    most = {std::max(most.x, point.x), std::max(most.y, point.y)};
  }
  constexpr double margin = 1.5;
  const Axis x = Axis::logarithmic(fmt::format("operations per byte of {}", level.name), least.x / margin,
                                   most.x * margin, [](double value) { return amount(value); });
  const Axis y = Axis::logarithmic("operations per second", least.y / margin, most.y * margin,
                                   [](double value) { return amount(value); });
  Chart chart(x, y);

  auto on_slope = [&](double speed) { return Chart::Point{speed / level.bandwidth, speed}; };
  const std::array roof{on_slope(std::max(y.low, x.low * level.bandwidth)), on_slope(ceilings.operations),
                        Chart::Point{x.high, ceilings.operations}};
  chart.line(roof, "roof");
  chart.caption(roof[0], roof[1], amount(level.bandwidth, "B/s"), false);
  chart.caption(roof[1], roof[2], "float " + amount(ceilings.operations, "op/s"), true);
  if (const double doubles = std::max(ceilings.double_operations, roof[0].y); doubles == ceilings.double_operations) {
    chart.line(std::array{on_slope(doubles), Chart::Point{x.high, doubles}}, "roof dashed");
  }
  for (const auto& [stage, point] : points) {
    chart.mark(point, std::to_string(stage + 1), colour_of(stage),
               fmt::format("{}: {} at {:.3g} per byte", stages[stage].name, amount(point.y, "op/s"), point.x));
  }
  return chart.figure(fmt::format("{}: {} roofline", device.id, level.name));
}

}  // namespace

Markup rooflines(const DeviceInfo& device, const Ceilings& ceilings, std::span<const StageSummary> stages) {
  Markup both = roofline(device, ceilings, {"memory", ceilings.memory_bytes, &Work::memory_bytes}, stages);
  both += roofline(device, ceilings, {"cache", ceilings.cache_bytes, &Work::cache_bytes}, stages);
  return both;
}

}  // namespace yoke::profile
