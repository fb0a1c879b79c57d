#include "yoke/linear.hpp"

#include <cmath>
#include <mutex>

#include "base/arithmetic.hpp"
#include "numeric/sparse_product.hpp"
#include "yoke/engine.hpp"

namespace yoke {
namespace detail {
namespace {

constexpr double most_steps = std::numeric_limits<std::int16_t>::max();
/// So many doubles fit a cache line anyway.
constexpr int most_unscreened = 8;

/// Whole vectors, and no row in more cache lines than it must be.
int padded(int columns) { return columns <= 16 ? 16 : static_cast<int>(round_up(columns, 32)); }

struct Interval {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  explicit Interval(std::span<const double> numbers) {
    bool has_nan = false;
    for (const double number : numbers) {
      low = std::min(low, number);
      high = std::max(high, number);
      has_nan |= std::isnan(number);
    }
    if (has_nan) high = HUGE_VAL;
  }

  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
};

}  // namespace

LinearScreen::LinearScreen(const Engine& engine, const Matrix<double>& weights, const std::vector<double>& biases) {
  const int columns = weights.columns();
  if (columns <= most_unscreened) return;
  const std::int64_t rows_per_task = divide_up(1 << 15, columns);
  auto centres = Matrix<double>::uninitialised(weights.rows(), 1);
  double widest = 0;
  std::mutex mutex;
  engine.parallel_for(weights.rows(), rows_per_task, [&](std::int64_t begin, std::int64_t end) {
    double width = 0;
    double magnitude = 0;
    for (std::int64_t row = begin; row < end; ++row) {
      const Interval interval(weights[row]);
      centres[row][0] = (interval.low + interval.high) / 2;
      width = std::max(width, interval.high - interval.low);
      magnitude = std::max(magnitude, interval.magnitude());
    }
    const std::lock_guard lock(mutex);
    widest = std::max(widest, width);
    greatest_weight_ = std::max(greatest_weight_, magnitude);
  });
  const Interval of_biases(biases);
  greatest_bias_ = of_biases.magnitude();
  // Within these limits, nothing here overflows or underflows, and the centres' own rounding is far below a step.
  if (greatest_weight_ > 1e100 || widest < 1e-100 || widest < 1e-9 * greatest_weight_) return;
  if (greatest_bias_ > 1e20 * widest) return;

  step_ = widest / 2 / (most_steps - 1);
  bias_range_ = (of_biases.high - of_biases.low) / step_;
  for (const double bias : biases) biases_.push_back(static_cast<float>((bias - of_biases.high) / step_));
  biases_.resize(padded(columns), -HUGE_VALF);
  steps_ = Matrix<std::int16_t>::uninitialised(weights.rows(), padded(columns));
  engine.parallel_for(weights.rows(), rows_per_task, [&, per_step = 1 / step_](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      const auto round = [per_step, centre = centres[row][0]](double weight) {
        constexpr int offset = 1 << 15;  // truncating rounds down only above zero
        return static_cast<std::int16_t>(static_cast<int>((weight - centre) * per_step + (offset + 0.5)) - offset);
      };
      const std::span<std::int16_t> steps = steps_[row];
      std::fill(std::ranges::transform(weights[row], steps.begin(), round).out, steps.end(), 0);
    }
  });
}

int LinearScreen::certain_winner(const float* product, const Extent& extent) const {
  if (!(extent.length < 1e20) || extent.entries > 1 << 24) return -1;
  const auto [winner, best, second] = two_highest(product, biases_);

  // Each is a bound on how far a score can be from the one that doubles give, in steps.
  const auto entries = static_cast<double>(extent.entries);
  const double of_weights = 0.501 * extent.length;
  const double float_roundings = rows_per_batch + entries / rows_per_batch + 4;
  const double of_floats = 0x1.1p-24 * (float_roundings * most_steps * extent.length + 3 * bias_range_);
  const double of_doubles = 0x1p-52 * (entries + 2) * (extent.length * greatest_weight_ + greatest_bias_) / step_;
  const double of_underflow = 1e-30 * (entries + 1);
  return double{best} - second > 2 * (of_weights + of_floats + of_doubles + of_underflow) ? winner : -1;
}

}  // namespace detail

LinearClassifier::LinearClassifier(const Engine& engine, Matrix<double> weights, std::vector<double> biases)
    : weights_(std::move(weights)), biases_(std::move(biases)) {
  if (biases_.empty() || std::ssize(biases_) != weights_.columns()) {
    throw UsageError("a linear classifier needs a class, and a bias for each column of its weights");
  }
  screen_ = {engine, weights_, biases_};
}

}  // namespace yoke
