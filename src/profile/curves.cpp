#include <algorithm>
#include <cmath>

#include "profile/chart.hpp"
#include "profile/diagnosis.hpp"
#include "profile/figures.hpp"
#include "profile/names.hpp"

namespace yoke::profile {
namespace {

std::string whole_number(double value) { return fmt::format("{:.0f}", value); }
std::string power_of_ten(double value) {
  const auto exponent = std::lround(std::log10(value));
  return std::abs(exponent) <= 2 ? fmt::format("{:g}", value) : fmt::format("1e{}", exponent);
}

}  // namespace

Markup share_curves(std::span<const StageSummary> stages) {
  struct Curve {
    std::size_t stage;
    std::string device;
    std::map<int, double> speeds;
  };
  std::vector<Curve> curves;
  int most_units = 0;
  for (std::size_t i = std::min(stages.size(), coloured_stages); i-- > 0;) {
    for (const auto& [device, use] : stages[i].uses) {
      const std::map<int, double> speeds = relative_speeds(stages[i], device);
      if (speeds.size() < 2) continue;
      curves.push_back({i, device, speeds});
      most_units = std::max(most_units, speeds.rbegin()->first);
    }
  }
  if (curves.empty()) return {};

  Chart chart(Axis::linear("compute units", most_units, whole_number, 1),
              Axis::linear("of its best speed", 1.05, percent));
  chart.line(std::vector<Chart::Point>{{0, enough_speed}, {static_cast<double>(most_units), enough_speed}},
             "roof dashed");
  for (const auto& [stage, device, speeds] : curves) {
    std::vector<Chart::Point> points;
    for (const auto& [units, speed] : speeds) points.push_back({static_cast<double>(units), speed});
    chart.line(points, "curve " + colour_of(stage));
    for (const Chart::Point& point : points) {
      chart.mark(point, &point == points.data() ? std::to_string(stage + 1) : "", colour_of(stage),
                 fmt::format("{} on {} of {}: {}", stages[stage].name, point.x, device, percent(point.y)));
    }
  }
  return chart.figure("Measured speed on a share of the device");
}

Markup convergence_curve(const Convergence& convergence) {
  constexpr std::size_t most_points = 500;
  constexpr std::size_t most_marks = 60;

  const std::vector<double>& values = convergence.values;
  const std::size_t stride = values.size() / most_points + 1;
  std::vector<Chart::Point> points;
  std::vector<double> positive;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if ((i % stride != 0 && i + 1 < values.size()) || !std::isfinite(values[i])) continue;
    points.push_back({static_cast<double>(i + 1), values[i]});
    if (values[i] > 0) positive.push_back(std::clamp(values[i], 1e-300, 1e300));
  }
  if (points.empty()) return {};

  // A logarithmic axis has no 0, which lies on its lower edge.
  const auto [least, most] = std::ranges::minmax(positive.empty() ? std::vector{1.0} : positive);
  Chart chart(Axis::linear("iteration", static_cast<double>(values.size()), whole_number, 1),
              Axis::logarithmic(convergence.measure, least / 2, most, power_of_ten));
  chart.line(points, "curve c1");
  for (const Chart::Point& point : std::span(points).last(points.size() <= most_marks ? points.size() : 1)) {
    chart.mark(point, "", "c1", fmt::format("iteration {}: {:.3g}", point.x, point.y));
  }
  return chart.figure("Convergence");
}

}  // namespace yoke::profile
