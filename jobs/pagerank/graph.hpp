#pragma once

#include "yoke/jobs/pagerank.hpp"
#include "yoke/structs.hpp"

namespace yoke::pagerank_parts {

/// An edge as one of its ends sees it. Without weights, a link is just the other end's number.
struct WeightedLink {
  int other;
  double weight;
};
template <class E>
using LinkOf = std::conditional_t<std::is_same_v<E, Edge>, int, WeightedLink>;

/// A link's other end and its weight.
template <class Link>
auto parts_of(const Link& link) {
  if constexpr (requires { link + 1; }) {
    return std::pair(link, 1.0);
  } else {
    const auto& [other, weight] = link;
    return std::pair(other, weight);
  }
}

template <class E>
auto ends_of(const auto& edge) {
  return std::pair(yoke::field(edge, &E::source), yoke::field(edge, &E::target));
}

template <class E>
auto weight_of(const auto& edge) {
  if constexpr (std::is_same_v<E, Edge>) {
    return 1;
  } else {
    return yoke::field(edge, &E::weight);
  }
}

/// Vertices are numbered in the order of their ids. Each dataset has a record for each.
template <class E>
struct Graph {
  Dataset<std::int64_t> ids;
  Dataset<double> out_weights;
  Dataset<Row<LinkOf<E>>> links;
  /// Links lead in, and name their source by its slot. Slots put the vertices that are read most side by side, where
  /// they stay in the cache. Empty if there are too many vertices for that: links then lead out, to a vertex's number.
  LargeVector<int> slots;
};

template <class E>
Graph<E> build_graph(const Engine& engine, const Dataset<E>& edges, const PageRankOptions& options);

}  // namespace yoke::pagerank_parts
