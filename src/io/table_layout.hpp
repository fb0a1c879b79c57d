#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/numbers.hpp"
#include "io/text.hpp"
#include "yoke/io/table.hpp"

namespace yoke::io {

/// How to read a table of numbers from delimited text. It is drawn from a sample, and checked against every row.
struct TableLayout {
  /// The place of a column that is left out because it holds no number, and so must never hold one.
  static constexpr int text_column = -2;

  char separator = ',';
  NumberFormat numbers;
  /// For each column of the file, its place in the table, `left_out` or `text_column`.
  std::vector<int> places;
  int table_columns = 0;
  /// A row may end early, but not before this many cells.
  int required_cells = 0;

  /// The bytes above the data, and how many lines they are.
  std::string heading;
  std::int64_t heading_lines = 0;
  /// The cells of the title rows and the header, for skipping them where they repeat.
  std::vector<std::vector<std::string>> heading_rows;
  /// The first row of data, as the witness against a text column that turns out to hold a number.
  std::string file;
  std::int64_t first_line = 0;
  std::vector<std::string> first_row;

  std::vector<std::string> names;
  std::vector<std::string> notes;
};

/// The layout of `file`, which begins with `sample`; none if the sample has no row of numbers. Throws InputError.
std::optional<TableLayout> detect_layout(std::string_view sample, const std::string& file, const TableInput& input,
                                         std::optional<char> separator);

}  // namespace yoke::io
