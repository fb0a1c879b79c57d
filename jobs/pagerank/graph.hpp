#pragma once

#include "yoke/jobs/pagerank.hpp"

namespace yoke::pagerank_parts {

/// An edge as its target sees it. Without weights, a link is just the source's number.
struct WeightedLink {
  int source;
  double weight;
};
template <class E>
using LinkOf = std::conditional_t<std::is_same_v<E, Edge>, int, WeightedLink>;

/// Vertices are numbered in the order of their ids. Each dataset has a record for each.
template <class E>
struct Graph {
  Dataset<std::int64_t> ids;
  Dataset<double> out_weights;
  Dataset<Row<LinkOf<E>>> in_links;
};

template <class E>
Graph<E> build_graph(const Engine& engine, const Dataset<E>& edges, const PageRankOptions& options);

}  // namespace yoke::pagerank_parts
