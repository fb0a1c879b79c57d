#pragma once

// Scores that are linear in a sparse vector: its product with a matrix that has a row for each of its indices.
//
// A *sparse vector* here is a SparseRow, or a closure that takes `visit` and calls `visit(index, value)` for each
// entry, in any order; it may be called more than once. The matrix's first row belongs to the index `first`. Zeros are
// ignored, as are indices that have no row.

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "yoke/context.hpp"
#include "yoke/distance.hpp"
#include "yoke/matrix.hpp"

namespace yoke {

class Engine;

namespace detail {

void for_each_entry(const auto& ctx, const auto& x, const auto& visit) {
  if constexpr (std::is_invocable_v<decltype(x), decltype(visit)>) {
    x(visit);
  } else {
    const auto& [indices, values] = x;
    for (auto i : ctx.range(indices.size())) visit(indices[i], values[i]);
  }
}

inline constexpr int rows_per_batch = 64;

/// The entries of a sparse vector, and the sum of their magnitudes.
struct Extent {
  std::int64_t entries = 0;
  double length = 0;
};

// These fetch rows in batches, so that their cache misses overlap, and keep the sums in registers.

/// Rounds as `add_scaled` does.
void simd_add_product(double* sums, const SparseRow<double>& x, MatrixView<double> matrix, int first);
/// Sums each batch on its own. The columns are a multiple of 16.
void simd_add_product(float* sums, const SparseRow<double>& x, MatrixView<std::int16_t> matrix, int first,
                      Extent& extent);

/// Calls `visit` with the entries of `x` as one or more SparseRow<double>.
void for_each_run(const auto& ctx, const auto& x, const auto& visit) {
  if constexpr (std::is_same_v<decltype(x), const SparseRow<double>&>) {
    visit(x);
  } else {
    std::array<int, rows_per_batch> indices;
    std::array<double, rows_per_batch> values;
    int count = 0;
    auto flush = [&] { visit(SparseRow<double>{{indices.data(), count}, {values.data(), count}}); };
    detail::for_each_entry(ctx, x, [&](int index, double value) {
      indices[count] = index;
      values[count] = value;
      if (++count < rows_per_batch) return;
      flush();
      count = 0;
    });
    flush();
  }
}

/// A classifier's weights in 16 bits, of which a cache line holds 32. Adding a number to all the weights of a row
/// changes no winner, so each row is centred first. Scores are counted in steps of the rounding.
class LinearScreen {
 public:
  LinearScreen() = default;
  LinearScreen(const Engine& engine, const Matrix<double>& weights, const std::vector<double>& biases);

  /// False where the weights are few to a row, or not finite.
  bool is_usable() const { return step_ > 0; }
  MatrixView<std::int16_t> steps() const { return {steps_.data(), static_cast<int>(steps_.rows()), steps_.columns()}; }

  /// Given a vector's product with `steps`, the column that wins whatever the rounding; or -1.
  int certain_winner(const float* product, const Extent& extent) const;

 private:
  Matrix<std::int16_t> steps_;
  std::vector<float> biases_;
  double step_ = 0;
  double greatest_weight_ = 0;
  double greatest_bias_ = 0;
  double bias_range_ = 0;
};

template <class Weights, class Biases>
struct LinearClassifierView {
  Weights weights;
  Biases biases;
  const LinearScreen* screen;  // for the host alone
};

}  // namespace detail

/// Adds `x` times `matrix`, a broadcast Matrix<double>, to an array of doubles from ctx.array with an element for each
/// column. Entries are added in order, so it rounds alike on every device.
template <class Context, class Array, class Sparse, class View, class First = int>
void add_product(const Context& ctx, Array& sums, const Sparse& x, const View& matrix, const First& first = 0) {
  if (sums.size() != matrix.columns()) throw UsageError("yoke::add_product needs a sum for each column of the matrix");
  if constexpr (Context::on_host) {
    detail::for_each_run(ctx, x, [&](const auto& run) { detail::simd_add_product(sums.data(), run, matrix, first); });
  } else {
    detail::for_each_entry(ctx, x, [&](const auto& index, const auto& value) {
      const auto row = yoke::cast<std::int64_t>(index) - first;
      ctx.when((row >= 0) & (row < matrix.rows()) & (value != 0), [&] { yoke::add_scaled(sums, value, matrix[row]); });
    });
  }
}

/// Weights with a column for each class, and a bias for each class, prepared for yoke::highest_score. Broadcast, it has
/// the members `weights` and `biases`.
class LinearClassifier {
 public:
  /// Throws UsageError unless there are as many biases as columns, and at least one.
  LinearClassifier(const Engine& engine, Matrix<double> weights, std::vector<double> biases);

  template <class Share>
  auto view(const Share& share) const {
    return detail::LinearClassifierView<decltype(share(weights_)), decltype(share(biases_))>{share(weights_),
                                                                                             share(biases_), &screen_};
  }

 private:
  Matrix<double> weights_;
  std::vector<double> biases_;
  detail::LinearScreen screen_;
};

/// The class with the highest score, which is what yoke::add_product gives, plus the bias; of equals, the lowest. If
/// every score is minus infinity or not a number, -1. It is the same on every device. The host screens with narrow
/// weights, and reads the true ones only where rounding could change the winner.
template <class Context, class Sparse, class View, class First = int>
auto highest_score(const Context& ctx, const Sparse& x, const View& classifier, const First& first = 0) {
  if constexpr (Context::on_host) {
    if (const detail::LinearScreen& screen = *classifier.screen; screen.is_usable()) {
      auto product = ctx.array(screen.steps().columns(), 0.0F);
      detail::Extent extent;
      detail::for_each_run(ctx, x, [&](const auto& run) {
        detail::simd_add_product(product.data(), run, screen.steps(), first, extent);
      });
      if (const int winner = screen.certain_winner(product.data(), extent); winner >= 0) return winner;
    }
  }
  auto product = ctx.array(classifier.weights.columns(), 0.0);
  yoke::add_product(ctx, product, x, classifier.weights, first);
  auto winner = ctx.var(-1);
  auto highest = ctx.var(-std::numeric_limits<double>::infinity());
  for (auto c : ctx.range(product.size())) {
    const auto score = product[c] + classifier.biases[c];
    winner = yoke::select(score > highest, c, winner);
    highest = yoke::max(highest, score);
  }
  return winner;
}

}  // namespace yoke
