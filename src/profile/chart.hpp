#pragma once

#include <functional>
#include <span>
#include <vector>

#include "profile/markup.hpp"

namespace yoke::profile {

struct Axis {
  using Spell = std::function<std::string(double)>;

  /// From 0 to `high`, with round ticks at least `least_step` apart.
  static Axis linear(std::string title, double high, const Spell& spell, double least_step = 0);
  /// Over the whole decades that hold `low` and `high`, which are above 0.
  static Axis logarithmic(std::string title, double low, double high, const Spell& spell);

  /// How far along the axis a value lies, from 0 to 1.
  double fraction(double value) const;

  std::string title;
  double low;
  double high;
  bool is_logarithmic;
  std::vector<std::pair<double, std::string>> ticks = {};
};

/// An SVG plot. What is drawn takes its look from a class of the page's style sheet.
class Chart {
 public:
  struct Point {
    double x;
    double y;
  };

  Chart(Axis x, Axis y);

  void line(std::span<const Point> points, std::string_view style);
  /// A disc that holds `label`, with `hint` as its tooltip.
  void mark(Point at, std::string_view label, std::string_view style, std::string_view hint);
  /// Along the line between two points, and above it; at the start of that line, or at its end.
  void caption(Point from, Point to, std::string_view text, bool at_end);

  Markup figure(std::string_view title) const;

 private:
  Point place(Point point) const;

  Axis x_;
  Axis y_;
  Markup drawn_;
};

}  // namespace yoke::profile
