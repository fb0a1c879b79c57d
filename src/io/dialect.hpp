#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/numbers.hpp"
#include "io/records.hpp"

// Tells how delimited text is written from a sample of its first lines.
namespace yoke::io {

/// The separator of the format "csv", "tsv", "semicolon" or "space".
std::optional<char> separator_named(std::string_view format);

/// Throws UsageError unless `format` is empty, names a separator or is among `others`, and `decimal` is a decimal mark.
void check_dialect(std::string_view format, std::initializer_list<std::string_view> others,
                   std::optional<char> decimal);

/// A record of the sample that is neither empty nor a comment. It points into the sample.
struct SampleRow {
  std::vector<std::string_view> cells;  ///< Without the empty ones at the end.
  bool has_number = false;
  std::int64_t line = 0;  ///< From 0.
  std::string_view text;  ///< With its line end.
};

/// The first rows of `sample`, up to any record that cannot be split.
std::vector<SampleRow> split_sample(std::string_view sample, char separator, CommentTest comments = is_comment);

inline std::span<const SampleRow> first_rows(std::span<const SampleRow> rows, std::ptrdiff_t most) {
  return rows.first(std::min(most, std::ssize(rows)));
}

inline std::string_view first_line_of(const SampleRow& row) {
  return row.text.substr(0, row.text.find_first_of("\r\n"));
}

/// Empty if the row has no such column.
inline std::string_view cell_at(const SampleRow& row, int column) {
  return column >= 0 && column < std::ssize(row.cells) ? row.cells[column] : std::string_view{};
}

bool is_quoted(const SampleRow& row, int column);

/// Whether a cell that is no number shows that the row was cut in the wrong places, as "5;2" or "5 2" from a row of
/// decimal commas that was cut at its commas.
bool hides_numbers(std::string_view cell);

/// The most common number of cells among the rows that hold a number; 0 if none does.
int usual_width(std::span<const SampleRow> rows);
/// The same among all rows.
int commonest_width(std::span<const SampleRow> rows);

/// The separator that cuts `sample` into the most regular rows of numbers; a comma if there is one column.
char detect_separator(std::string_view sample);

/// The same for cells of any kind, and never a blank; none unless it cuts most rows alike.
std::optional<char> detect_text_separator(std::string_view sample);

/// The mark `decimal`, or else the one that the cells of `columns` bear out. Throws LineError if 1,234 or 1.234 could
/// be read both ways.
NumberFormat choose_number_format(std::optional<char> decimal, std::span<const SampleRow> rows,
                                  std::span<const int> columns, char separator);

}  // namespace yoke::io
