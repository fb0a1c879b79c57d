#pragma once

// Passes over a matrix with a row for each feature, in parallel stretches whose ends depend on its shape alone.

#include <cstdint>
#include <vector>

#include "yoke/engine.hpp"

namespace yoke::bayes {

/// Calls `add(j, state)` for each row j, with a copy of `initial` for each stretch. Returns those copies, in order.
template <class State>
std::vector<State> fold_features(const Engine& engine, const Matrix<double>& matrix, const State& initial,
                                 const auto& add) {
  const std::int64_t stretch = std::max(64, (1 << 15) / std::max(matrix.columns(), 1));
  std::vector<State> states((matrix.rows() + stretch - 1) / stretch, initial);
  engine.parallel_for(matrix.rows(), stretch, [&](std::int64_t begin, std::int64_t end) {
    State state = initial;  // neighbours would share cache lines
    for (std::int64_t j = begin; j < end; ++j) add(j, state);
    states[begin / stretch] = std::move(state);
  });
  return states;
}

void for_each_feature(const Engine& engine, const Matrix<double>& matrix, const auto& visit) {
  fold_features(engine, matrix, 0, [&](std::int64_t j, int /*state*/) { visit(j); });
}

}  // namespace yoke::bayes
