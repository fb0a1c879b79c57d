#pragma once

// Numbering the vertices from 0, in the order of their ids.

#include "graph.hpp"

namespace yoke::pagerank_parts {

template <class E>
struct Numbered {
  Dataset<std::int64_t> ids;
  /// An end of an edge, less `least`, is its vertex's place in `numbers`; or its number itself, if they are empty.
  Dataset<E> edges;
  std::int64_t least;
  /// Empty if the vertices do not fit in memory.
  LargeVector<int> numbers;
};

/// The ids from 1 to `declared` are vertices even without edges. Throws InputError for an unfit graph.
template <class E>
Numbered<E> number_vertices(const Dataset<E>& edges, std::int64_t declared, std::int64_t memory);

}  // namespace yoke::pagerank_parts
