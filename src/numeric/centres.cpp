#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/arithmetic.hpp"
#include "yoke/nearest.hpp"

namespace yoke {
namespace {

constexpr float no_float = std::numeric_limits<float>::quiet_NaN();

/// Unlike the mean, it stays among the centres when one of them is far away.
std::vector<double> median(const Matrix<double>& rows) {
  std::vector<double> medians;
  std::vector<double> column(rows.rows());
  for (int j = 0; j < rows.columns(); ++j) {
    for (std::int64_t i = 0; i < rows.rows(); ++i) column[i] = rows[i][j];
    std::ranges::nth_element(column, column.begin() + rows.rows() / 2);
    medians.push_back(column[rows.rows() / 2]);
  }
  return medians;
}

}  // namespace

Centres::Centres(Matrix<double> centres) : exact_(std::move(centres)), directions_(exact_.rows(), exact_.columns()) {
  if (exact_.rows() == 0) throw UsageError("yoke::Centres needs at least one centre");
  if (!std::ranges::all_of(exact_.values(), [](double x) { return std::isfinite(x); })) {
    throw UsageError("yoke::Centres needs finite numbers");
  }
  static std::atomic<std::uint64_t> made = 0;
  limits_.serial = ++made;
  const int columns = exact_.columns();
  origin_ = median(exact_);
  double extent = 0;
  for (std::int64_t c = 0; c < exact_.rows(); ++c) {
    for (int j = 0; j < columns; ++j) extent = std::max(extent, std::abs(exact_[c][j] - origin_[j]));
  }
  limits_.scale = extent > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(extent), -1000, 1000)) : 1;
  limits_.float_scale = std::abs(std::ilogb(limits_.scale)) < 126 ? static_cast<float>(limits_.scale) : no_float;
  // Any origin among the centres will do, and one that is a float spares float points all work in double.
  for (double& origin : origin_) {
    const auto shift = static_cast<float>(-origin * limits_.scale);
    const bool is_near = std::abs(shift + origin * limits_.scale) <= 0.125;
    shifts_.push_back(is_near ? shift : no_float);
    if (is_near) origin = -shift / limits_.scale;
  }
  limits_.rounding = static_cast<float>(columns + 4) * 0x1p-24F;

  constexpr int panel = detail::panel_centres;
  panels_.assign(round_up(exact_.rows(), panel) * (columns + 1), 0);
  for (std::int64_t c = 0; c < round_up(exact_.rows(), panel); ++c) {
    float* in_panel = &panels_[c / panel * panel * (columns + 1) + c % panel];
    *in_panel = std::numeric_limits<float>::infinity();
    if (c >= exact_.rows()) continue;
    double length2 = 0;
    for (std::int64_t j = 0; j < columns; ++j) {
      const double coordinate = (exact_[c][j] - origin_[j]) * limits_.scale;
      length2 += coordinate * coordinate;
      in_panel[(j + 1) * panel] = directions_[c][j] = static_cast<float>(-coordinate);
    }
    *in_panel = biases_.emplace_back(static_cast<float>(length2 * (0.5 - limits_.rounding)));
    limits_.radius2 = std::max(limits_.radius2, static_cast<float>(length2));
  }
}

}  // namespace yoke
