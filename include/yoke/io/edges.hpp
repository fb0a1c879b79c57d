#pragma once

// Graphs from edge lists and Matrix Market files. docs/formats.md describes both.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "yoke/engine.hpp"

namespace yoke {

/// An id that is spelt as a plain decimal in [0, 2^63), without a sign or leading zeros, is that number. Any other id
/// is -1 - i, where EdgeFacts::names()[i] is its spelling. These codes hold for every pass over one EdgeList, but may
/// differ between runs.
struct Edge {
  std::int64_t source;
  std::int64_t target;
};

/// The weight is finite and not negative.
struct WeightedEdge {
  std::int64_t source;
  std::int64_t target;
  double weight;
};

/// The same in less memory, for ids that fit.
struct NarrowEdge {
  std::int32_t source;
  std::int32_t target;
};
struct NarrowWeightedEdge {
  std::int32_t source;
  std::int32_t target;
  double weight;
};

template <class E>
concept weighted_edge = requires(E edge) { edge.weight; };
template <class E>
using NarrowOf = std::conditional_t<weighted_edge<E>, NarrowWeightedEdge, NarrowEdge>;

struct EdgeInput {
  /// Files, folders of parts, or "-" for standard input. gzip and zstd are read directly.
  std::vector<std::string> paths;
  /// "csv", "tsv", "semicolon", "space" or "mtx"; empty to tell from the content.
  std::string format = {};
  /// Names or numbers from 1. Empty for the column that the header calls so, or else the first that is still free.
  std::string source_column = {};
  std::string target_column = {};
  std::string weight_column = {};
  /// Unset to tell from the content. Messages call it --header and --no-header.
  std::optional<bool> header = {};
  /// The weights' mark, '.' or ','. Unset to tell from the content. Messages call it --decimal.
  std::optional<char> decimal = {};
  /// Set it if every edge will be taken to lead both ways. A symmetric matrix's entries are then not mirrored.
  bool undirected = false;
};

/// What reading shows of a graph besides its edges. Complete once a job has read them all.
class EdgeFacts {
 public:
  virtual ~EdgeFacts() = default;

  /// The ids that are no numbers.
  virtual std::vector<std::string> names() const = 0;
  /// What a user should know, such as which lines were skipped.
  virtual std::vector<std::string> notes() const = 0;
  /// For Matrix Market, n: the vertices are 1 to n, with edges or without. Otherwise 0.
  virtual std::int64_t declared_vertices() const = 0;
};

template <class E>
struct EdgeList {
  /// In the order of the input. An entry of a symmetric matrix, unless on the diagonal, is followed by its mirror.
  Dataset<E> edges;
  std::shared_ptr<const EdgeFacts> facts;
};

/// E is Edge or WeightedEdge. A missing file throws InputError here, and a fault in the content does so in the job.
template <class E>
EdgeList<E> read_edges(const Engine& engine, const EdgeInput& input);

template <class E>
using CachedEdges = std::variant<Dataset<NarrowOf<E>>, Dataset<E>>;

/// Reads the edges once and stores them, as narrow ones if every id fits. E is Edge or WeightedEdge.
template <class E>
CachedEdges<E> cache_edges(const Dataset<E>& edges);

}  // namespace yoke
