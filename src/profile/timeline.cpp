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
constexpr int width = left + columns + 52;
constexpr int bar_height = 16;
constexpr int lane_height = 20;
constexpr int group_gap = 8;

class Lanes {
 public:
  explicit Lanes(double seconds) : axis_(Axis::linear("", seconds, duration)) {}

  void start_group(std::string_view name) {
    y_ += group_gap;
    drawn_ += markup(R"(<text class="strong" y="{}">{}</text>)", y_ + 12, name);
  }

  void start_lane(std::string_view name, const Intervals& busy) {
    drawn_ += markup(R"(<text class="end" x="{0}" y="{1}">{2}</text><text class="end" x="{3}" y="{1}">{4}</text>)",
                     left - 8, y_ + 12, name, width, percent(busy.seconds() / axis_.high));
    drawn_ += markup(R"(<rect class="lane" x="{}" y="{}" width="{}" height="{}"/>)", left, y_, columns, bar_height);
    y_ += lane_height;
  }

  /// In the last lane that was started.
  void fill(const Intervals& busy, std::string_view style, std::string_view hint) {
    const double step = axis_.high / columns;
    const int floor = y_ - lane_height + bar_height;
    Markup outline = markup("M{} {}", left, floor);
    for (int column = 0, last = 0; column < columns; ++column) {
      const double fraction = (busy.seconds_before((column + 1) * step) - busy.seconds_before(column * step)) / step;
      // Rounded up, so that the shortest span shows.
      const auto filled = static_cast<int>(std::ceil(fraction * bar_height - 1e-6));
      if (std::exchange(last, filled) != filled) outline += markup("H{}V{}", left + column, floor - filled);
    }
    drawn_ += markup(R"(<path class="busy {}" d="{}H{}V{}Z"><title>{}: {}</title></path>)", style, outline,
                     left + columns, floor, hint, duration(busy.seconds()));
  }

  Markup finish() const {
    Markup ticks;
    for (const auto& [time, label] : axis_.ticks) {
      ticks += markup(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text class="middle" x="{0:.1f}" y="{3}">{4}</text>)",
                      left + columns * axis_.fraction(time), group_gap, y_ + 2, y_ + 16, label);
    }
    return markup(R"(<svg role="img" aria-label="Timeline" viewBox="0 0 {} {}">{}{}</svg>)", width, y_ + 20, ticks,
                  drawn_);
  }

 private:
  Axis axis_;
  int y_ = 0;
  Markup drawn_;
};

}  // namespace

Markup timeline(const Profile& profile, std::span<const StageSummary> stages) {
  Lanes lanes(end_of(profile));
  auto time_of = [&](std::span<const StageSummary> some) {
    std::vector<Intervals::Interval> times;
    for (const StageSummary& stage : some) {
      for (const int job : stage.jobs) times.push_back({profile.jobs[job].begin, profile.jobs[job].end});
    }
    return Intervals(std::move(times));
  };
  const std::size_t coloured = std::min(stages.size(), coloured_stages);
  lanes.start_group("stages");
  lanes.start_lane("", time_of(stages));
  lanes.fill(time_of(stages.subspan(coloured)), colour_of(coloured_stages), "other stages");
  for (std::size_t i = 0; i < coloured; ++i) lanes.fill(stages[i].time, colour_of(i), stages[i].name);

  // The host comes first, as it does in every list of devices.
  using Spans = std::map<Profile::Activity, std::vector<Intervals::Interval>>;
  std::map<std::pair<bool, std::string>, Spans> devices;
  for (const Profile::Span& span : profile.spans) {
    devices[{span.device != "host", span.device}][span.activity].push_back({span.begin, span.end});
  }
  for (auto& [device, activities] : devices) {
    lanes.start_group(device.second);
    for (auto& [activity, spans] : activities) {
      const Intervals busy(std::move(spans));
      lanes.start_lane(name_of(activity), busy);
      lanes.fill(busy, name_of(activity), name_of(activity));
    }
  }
  return lanes.finish();
}

}  // namespace yoke::profile
