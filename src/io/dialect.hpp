#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/numbers.hpp"

// Tells how delimited text is written from a sample of its first lines.
namespace yoke::io {

/// A record of the sample that is neither empty nor a comment. It points into the sample.
struct SampleRow {
  std::vector<std::string_view> cells;  ///< Without the empty ones at the end.
  bool has_number = false;
  std::int64_t line = 0;  ///< From 0.
  std::string_view text;  ///< With its line end.
};

/// The first rows of `sample`, up to any record that cannot be split.
std::vector<SampleRow> split_sample(std::string_view sample, char separator);

/// The most common number of cells among the rows that hold a number; 0 if none does.
int usual_width(std::span<const SampleRow> rows);

/// The separator that cuts `sample` into the most regular rows of numbers; a comma if there is one column.
char detect_separator(std::string_view sample);

/// The decimal mark that the cells of `columns` bear out. Throws LineError if 1,234 or 1.234 could be read both ways.
NumberFormat detect_number_format(std::span<const SampleRow> rows, std::span<const int> columns, char separator);

}  // namespace yoke::io
