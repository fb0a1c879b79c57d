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
using LinkOf = std::conditional_t<weighted_edge<E>, WeightedLink, int>;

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
  if constexpr (weighted_edge<E>) {
    return yoke::field(edge, &E::weight);
  } else {
    return 1;
  }
}

/// Each dataset has a record for each vertex.
template <class Link>
struct Graph {
  /// In rising order.
  Dataset<std::int64_t> ids;
  /// The slot of each id. The datasets below are in the order of the slots, and their links lead in, from a slot.
  /// None if there are too many vertices for that: they are then in the order of the ids, and links lead out.
  std::optional<Dataset<int>> slots;
  Dataset<double> out_weights;
  Dataset<Row<Link>> links;
};

/// The edges must be cached. Their memory is freed on the way, unless others share it.
template <class E>
Graph<LinkOf<E>> build_graph(const Engine& engine, Dataset<E> edges, const PageRankOptions& options);

}  // namespace yoke::pagerank_parts
