#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/columns.hpp"
#include "io/dialect.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"
#include "yoke/io/table.hpp"

namespace yoke::io {

/// How to read a table of numbers from delimited text. It is drawn from a sample, and checked against every row.
struct TableLayout {
  /// The place of a column that is left out because it holds no number, and so must never hold one.
  static constexpr int text_column = -2;
  static constexpr int label_column = -3;

  char separator = ',';
  NumberFormat numbers;
  /// For each column of the file, its place in the table, `left_out`, `text_column` or `label_column`.
  std::vector<int> places;
  int table_columns = 0;
  /// A row may end early, but not before this many cells.
  int required_cells = 0;
  /// The column of labels, if any, and whether each row must have one.
  int label = left_out;
  bool needs_label = false;
  /// As in LabelledInput.
  std::optional<std::string> negative_mend;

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
  std::string label_name;
  std::vector<std::string> notes;
};

/// Which column holds labels, in the terms of LabelledInput.
struct LabelChoice {
  std::string column;
  bool is_required = true;
  int feature_count = 0;
};

/// The layout of `file`, which begins with `sample`; none if the sample has no row of numbers. Throws InputError.
std::optional<TableLayout> detect_layout(std::string_view sample, const std::string& file, const TableInput& input,
                                         std::optional<char> separator, const std::optional<LabelChoice>& label);

bool has_fraction(std::span<const SampleRow> data, int column);

/// Whether a column with this header identifies rows rather than measures them.
bool is_id(const std::string& name, std::span<const SampleRow> data, int column);

}  // namespace yoke::io
