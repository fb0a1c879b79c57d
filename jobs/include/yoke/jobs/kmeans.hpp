#pragma once

// k-means by Lloyd's algorithm. T is float or double; either way, points are assigned as double arithmetic would.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/io/table.hpp"
#include "yoke/matrix.hpp"

namespace yoke {

class OutputFile;

struct KMeansOptions {
  enum class Init : std::uint8_t { PlusPlus, Random };
  /// Lloyd computes every distance. Auto skips those that cannot matter, where that is quicker, to the same result.
  enum class Algorithm : std::uint8_t { Auto, Lloyd };

  int k = 0;
  Init init = Init::PlusPlus;
  /// k centres to start from, in place of `init`.
  std::optional<Matrix<double>> start = {};
  /// Runs from different starts, of which the least inertia wins.
  int restarts = 1;
  int max_iterations = 300;
  /// A run ends when its centres' squared moves sum to at most this share of the columns' mean variance.
  /// With 0 it ends only when no label changes.
  double tolerance = 1e-4;
  std::uint64_t seed = 0;
  /// Called after each iteration with its number, from 1.
  std::function<void(int)> on_iteration = {};
  Algorithm algorithm = Algorithm::Auto;
};

struct KMeansResult {
  Matrix<double> centres;
  /// For each point, the index of the nearest of `centres`.
  Dataset<int> labels;
  std::vector<std::int64_t> sizes = {};
  /// The sum of squared distances to the nearest centre.
  double inertia = 0;
  /// One entry for each iteration of the winning run.
  std::vector<double> iteration_seconds = {};
  bool converged = false;
  /// Set if the data has fewer distinct points than k. Some clusters are then empty.
  std::optional<std::int64_t> distinct_points = {};
  /// The sum of the centres' squared moves in each iteration of the winning run.
  std::vector<double> moves = {};
};

/// Throws UsageError for a bad option, and InputError if there are fewer points than k or one is not finite.
template <class T>
KMeansResult kmeans(const Dataset<Dense<T>>& points, const KMeansOptions& options);

/// The index of the nearest centre for each point; of equals, the lowest.
template <class T>
Dataset<int> kmeans_predict(const Dataset<Dense<T>>& points, const Matrix<double>& centres);

/// What prediction needs, as `yoke kmeans --model` stores it.
struct KMeansModel {
  Matrix<double> centres;
  /// The names of the training table's columns, if it had any.
  std::vector<std::string> names = {};
  /// How the training table's columns were chosen.
  std::vector<std::string> columns = {};
  std::optional<FeatureRange> features = {};

  /// Throws InputError.
  static KMeansModel load(const std::string& path);
  /// The caller commits `file`.
  void write(OutputFile& file) const;
};

}  // namespace yoke
