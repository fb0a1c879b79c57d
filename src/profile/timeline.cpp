// Each lane is cut into columns, which are filled as high as the fraction of their time that the lane was busy.

#include <algorithm>
#include <cmath>
#include <utility>

#include "profile/chart.hpp"
#include "profile/figures.hpp"
#include "profile/names.hpp"

namespace yoke::profile {
namespace {

constexpr int left = 124;
constexpr int columns = 888;
constexpr int timeline_width = left + columns + 52;
constexpr int bar_height = 16;
constexpr int lane_height = 20;
constexpr int group_gap = 8;

/// A lane's spans by their stage. `coloured_stages` stands for all further ones, and for none.
using Layers = std::map<std::size_t, std::vector<Intervals::Interval>>;

class Lanes {
 public:
  Lanes(std::span<const StageSummary> stages, double seconds)
      : stages_(stages), axis_(Axis::linear("", seconds, duration)) {}

  void start_group(std::string_view name) {
    y_ += group_gap;
    drawn_ += markup(R"(<text class="strong" y="{}">{}</text>)", y_ + 12, name);
  }

  void add(std::string_view name, const Layers& layers) {
    std::vector<Intervals::Interval> all;
    std::vector<double> stacked(columns);
    Markup bars;
    for (const auto& [stage, spans] : layers) {
      all.insert(all.end(), spans.begin(), spans.end());
      const Intervals busy(spans);
      // Each layer reaches down to the floor, behind the ones before it.
      bars = markup(R"(<path class="busy {}" d="{}"><title>{}: {}</title></path>{})", colour_of(stage),
                    outline(busy, stacked), stage < coloured_stages ? stages_[stage].name : "other",
                    duration(busy.seconds()), bars);
    }
    drawn_ +=
        markup(R"(<text class="end" x="{0}" y="{1}">{2}</text><text class="end" x="{3}" y="{1}">{4}</text>)", left - 8,
               y_ + 12, name, timeline_width, percent(Intervals(std::move(all)).seconds() / axis_.high));
    drawn_ +=
        markup(R"(<rect class="lane" x="{}" y="{}" width="{}" height="{}"/>{})", left, y_, columns, bar_height, bars);
    y_ += lane_height;
  }

  Markup finish() const {
    Markup ticks;
    for (const auto& [time, label] : axis_.ticks) {
      ticks += markup(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text class="middle" x="{0:.1f}" y="{3}">{4}</text>)",
                      left + columns * axis_.fraction(time), group_gap, y_ + 2, y_ + 16, label);
    }
    return markup(R"(<svg role="img" aria-label="Timeline" viewBox="0 0 {} {}">{}{}</svg>)", timeline_width, y_ + 20,
                  ticks, drawn_);
  }

 private:
  /// Puts `busy` on top of the fractions in `stacked`.
  Markup outline(const Intervals& busy, std::vector<double>& stacked) const {
    const double step = axis_.high / columns;
    const int floor = y_ + bar_height;
    Markup path = markup("M{} {}", left, floor);
    for (int column = 0, last = 0; column < columns; ++column) {
      const double fraction = (busy.seconds_before((column + 1) * step) - busy.seconds_before(column * step)) / step;
      stacked[column] = std::min(stacked[column] + fraction, 1.0);
      // Rounded up, so that the shortest span shows.
      const int filled = fraction > 0 ? static_cast<int>(std::ceil(stacked[column] * bar_height)) : 0;
      if (std::exchange(last, filled) != filled) path += markup("H{}V{}", left + column, floor - filled);
    }
    return markup("{}H{}V{}Z", path, left + columns, floor);
  }

  std::span<const StageSummary> stages_;
  Axis axis_;
  int y_ = 0;
  Markup drawn_;
};

}  // namespace

Markup timeline(const Profile& profile, std::span<const StageSummary> stages) {
  Layers passes;
  std::vector<std::size_t> layer_of_job(profile.jobs.size());
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const int job : stages[stage].jobs) {
      layer_of_job[job] = std::min(stage, coloured_stages);
      passes[layer_of_job[job]].push_back({profile.jobs[job].begin, profile.jobs[job].end});
    }
  }
  // The host comes first, as it does in every list of devices.
  std::map<std::pair<bool, std::string>, std::map<Profile::Activity, Layers>> devices;
  for (const Profile::Span& span : profile.spans) {
    Layers& layers = devices[{span.device != "host", span.device}][span.activity];
    layers[span.job < 0 ? coloured_stages : layer_of_job[span.job]].push_back({span.begin, span.end});
  }

  Lanes lanes(stages, end_of(profile));
  lanes.start_group("passes");
  lanes.add("", passes);
  for (const auto& [device, activities] : devices) {
    lanes.start_group(device.second);
    for (const auto& [activity, layers] : activities) lanes.add(name_of(activity), layers);
  }
  return lanes.finish();
}

}  // namespace yoke::profile
