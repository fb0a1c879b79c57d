#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/columns.hpp"
#include "io/heading.hpp"
#include "io/numbers.hpp"
#include "yoke/io/edges.hpp"

namespace yoke::io {

/// What the heading of a Matrix Market file declares.
struct MatrixShape {
  std::int64_t size = 0;
  std::int64_t entries = 0;
  bool is_symmetric = false;
};

/// How to read the edges of one part.
struct EdgeLayout {
  char separator = ' ';
  /// Columns from 0. Where weights are wanted and there is no such column, each is 1.
  int source = 0;
  int target = 1;
  int weight = left_out;
  NumberFormat numbers = {};

  /// What stands above the first edge.
  Extent heading = {};
  /// None if there is no header.
  std::vector<std::string> names = {};
  /// The cells of most rows, if ids are not all numbers and so might begin like a comment; otherwise 0.
  int named_width = 0;
  std::optional<MatrixShape> matrix = {};
  std::vector<std::string> notes = {};

  /// Whether quotes end with their line. Between blanks, one is more often a part of a name than the start of a text.
  bool is_by_lines() const { return separator == ' '; }
};

/// Whether the line at the start of `text` begins with # or %, other than as a percent-encoded letter.
bool is_edge_comment(std::string_view text);

/// The layout of the edge list `file`, which begins with `sample`; none if that holds only comments. `before` is the
/// layout of an earlier part. Throws LineError or InputError.
std::optional<EdgeLayout> detect_edge_layout(std::string_view sample, const std::string& file, const EdgeInput& input,
                                             bool is_weighted, const EdgeLayout* before);

bool is_matrix_market(std::string_view sample);

/// The layout of the Matrix Market file that begins with `sample`. Throws LineError unless it can stand for a graph.
EdgeLayout read_matrix_heading(std::string_view sample, bool is_weighted);

}  // namespace yoke::io
