#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "io/skipped.hpp"
#include "io/table_layout.hpp"

namespace yoke::io {

struct ParsedRows {
  std::shared_ptr<double[]> values;
  std::int64_t rows = 0;
  std::int64_t lines = 0;
  Occurrences comments;
  Occurrences empty_rows;
  Occurrences headers;
  /// Rows with a label such as "Total". They are read, since the word may as well name a category.
  Occurrences totals;
  /// The rows up to and with the last of `totals`.
  std::int64_t rows_to_last_total = 0;
};

/// Parses whole records of delimited text into rows of the table. Lines count from 0. Throws LineError, or InputError
/// if the fault lies in the layout's own first row.
ParsedRows parse_rows(std::string_view text, const TableLayout& layout);

}  // namespace yoke::io
