#pragma once

#include "yoke/dataset.hpp"

namespace yoke::kmeans_parts {

/// k different rows, chosen uniformly.
template <class T>
Matrix<double> random_start(const Dataset<Dense<T>>& points, int k, std::uint64_t seed);

/// k distinct points, spread by k-means++; or, if there are fewer than k, all the distinct points.
template <class T>
Matrix<double> plus_plus_start(const Dataset<Dense<T>>& points, int k, std::uint64_t seed);

}  // namespace yoke::kmeans_parts
