#include "profile/chart.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace yoke::profile {
namespace {

constexpr double width = 520;
constexpr double height = 250;
// The plot's edges.
constexpr double left = 62;
constexpr double right = width - 18;
constexpr double top = 10;
constexpr double bottom = height - 40;

constexpr double most_ticks = 8;

}  // namespace

Axis Axis::linear(std::string title, double high, const Spell& spell, double least_step) {
  Axis axis{std::move(title), 0, high > 0 ? high : 1, false};
  const double rough = std::max(axis.high / most_ticks, least_step);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
  for (int i = 0; i * step <= axis.high; ++i) axis.ticks.emplace_back(i * step, spell(i * step));
  return axis;
}

Axis Axis::logarithmic(std::string title, double low, double high, const Spell& spell) {
  const auto first = static_cast<int>(std::floor(std::log10(low)));
  const auto last = std::max(static_cast<int>(std::ceil(std::log10(high))), first + 1);
  Axis axis{std::move(title), std::pow(10, first), std::pow(10, last), true};
  for (int decade = first; decade <= last; decade += static_cast<int>(std::ceil((last - first) / most_ticks))) {
    axis.ticks.emplace_back(std::pow(10, decade), spell(std::pow(10, decade)));
  }
  return axis;
}

double Axis::fraction(double value) const {
  auto scaled = [&](double x) { return is_logarithmic ? std::log(x) : x; };
  return (scaled(std::clamp(value, low, high)) - scaled(low)) / (scaled(high) - scaled(low));
}

Chart::Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  for (const auto& [value, label] : x_.ticks) {
    drawn_ += markup(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text class="middle" x="{0:.1f}" y="{3}">{4}</text>)",
                     place({value, y_.low}).x, top, bottom, bottom + 16, label);
  }
  for (const auto& [value, label] : y_.ticks) {
    drawn_ +=
        markup(R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text class="end" x="{3}" y="{0:.1f}" dy="4">{4}</text>)",
               place({x_.low, value}).y, left, right, left - 7, label);
  }
  drawn_ += markup(R"(<text class="middle" x="{}" y="{}">{}</text>)", (left + right) / 2, height - 5, x_.title);
  drawn_ += markup(R"svg(<text class="middle" transform="translate(11 {}) rotate(-90)">{}</text>)svg",
                   (top + bottom) / 2, y_.title);
}

Chart::Point Chart::place(Point point) const {
  return {std::lerp(left, right, x_.fraction(point.x)), std::lerp(bottom, top, y_.fraction(point.y))};
}

void Chart::line(std::span<const Point> points, std::string_view style) {
  Markup places;
  for (const Point& point : points) places += markup("{:.1f},{:.1f} ", place(point).x, place(point).y);
  drawn_ += markup(R"(<polyline class="{}" points="{}"/>)", style, places);
}

void Chart::mark(Point at, std::string_view label, std::string_view style, std::string_view hint) {
  drawn_ += markup(R"svg(<g class="mark {}" transform="translate({:.1f} {:.1f})"><title>{}</title>)svg"
                   R"(<circle r="{}"/><text dy="4">{}</text></g>)",
                   style, place(at).x, place(at).y, hint, label.empty() ? 3 : 9, label);
}

void Chart::caption(Point from, Point to, std::string_view text, bool at_end) {
  const Point a = place(from);
  const Point b = place(to);
  const Point anchor = at_end ? b : a;
  drawn_ +=
      markup(R"svg(<text class="{}" transform="translate({:.1f} {:.1f}) rotate({:.1f})" x="{}" y="-5">{}</text>)svg",
             at_end ? "end" : "start", anchor.x, anchor.y, std::atan2(b.y - a.y, b.x - a.x) * 180 / std::numbers::pi,
             at_end ? -4 : 14, text);
}

Markup Chart::figure(std::string_view title) const {
  return markup(
      R"(<figure><figcaption>{0}</figcaption><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2}">{3}</svg></figure>)",
      title, width, height, drawn_);
}

}  // namespace yoke::profile
