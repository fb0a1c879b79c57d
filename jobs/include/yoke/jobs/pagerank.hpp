#pragma once

// PageRank by synchronous steps. Ranks sum to 1. A repeated edge counts again, and self-loops count.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/io/edges.hpp"

namespace yoke {

/// A vertex's id, with its rank or weight.
using VertexValue = KeyValue<std::int64_t, double>;

struct PageRankOptions {
  double damping = 0.85;
  int max_iterations = 1000;
  /// The steps end once the ranks change by less than this in all. With 0, exactly `max_iterations` run.
  double tolerance = 1e-6;
  /// Each edge, unless it is a self-loop, also leads back.
  bool undirected = false;
  /// The vertices that a random jump, or a step from a sink, leads to, and their odds. Empty for all alike.
  std::vector<VertexValue> personalisation = {};
  /// The ids from 1 to this number are vertices even if no edge names them.
  std::int64_t declared_vertices = 0;
  /// Bytes for the arrays that hold something of every vertex. If they need more, each step shuffles the ranks along
  /// the edges, which is several times slower but needs none. Unset, it follows from the engine's budget.
  std::optional<std::int64_t> vertex_memory = {};
  /// Called after each step with its number, from 1.
  std::function<void(int)> on_iteration = {};
};

struct PageRankResult {
  /// In the order of the ids.
  Dataset<VertexValue> ranks;
  std::vector<double> iteration_seconds = {};
  bool converged = false;
  /// How much the ranks changed in all, in each step.
  std::vector<double> changes = {};
};

/// E is Edge, WeightedEdge or a narrow one, with any ids. Move stored edges in, and their memory is freed on the way.
///
/// Throws UsageError for a bad option, and InputError for a graph without
/// vertices, a weight that is negative or not finite, or a personalised id that is no vertex.
template <class E>
PageRankResult pagerank(const Engine& engine, Dataset<E> edges, const PageRankOptions& options = {});

}  // namespace yoke
