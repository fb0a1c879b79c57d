#pragma once

#include <cstdint>
#include <string_view>

#include "io/edge_layout.hpp"
#include "io/name_table.hpp"
#include "io/skipped.hpp"

namespace yoke::io {

struct ParsedEdges {
  Records edges;
  /// As written, before any mirroring.
  std::int64_t entries = 0;
  std::int64_t lines = 0;
  Skipped skipped;
};

/// Parses whole records into an Edge or a WeightedEdge each. Lines count from 0. Throws LineError.
template <class E>
ParsedEdges parse_edges(std::string_view text, const EdgeLayout& layout, NameTable& names);

}  // namespace yoke::io
