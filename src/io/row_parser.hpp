#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "io/skipped.hpp"
#include "io/table_layout.hpp"

namespace yoke::io {

struct ParsedRows {
  std::shared_ptr<double[]> values;
  /// One for each row, if the layout has labels. They point into the text, with any doubled quotes.
  std::vector<std::string_view> labels;
  std::int64_t rows = 0;
  std::int64_t lines = 0;
  Skipped skipped;
  /// Rows with a cell such as "Total". They are read, since the word may as well name a category.
  struct Total {
    std::int64_t row;
    std::int64_t line;
  };
  std::vector<Total> totals;
};

/// Parses whole records of delimited text into rows of the table. Lines count from 0. Throws LineError, or InputError
/// if the fault lies in the layout's own first row.
ParsedRows parse_rows(std::string_view text, const TableLayout& layout);

}  // namespace yoke::io
