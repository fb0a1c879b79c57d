#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "io/table_layout.hpp"

namespace yoke::io {

/// Records of one kind that held no data.
struct Skipped {
  std::int64_t count = 0;
  std::int64_t first_line = 0;
};

struct ParsedRows {
  std::shared_ptr<double[]> values;
  std::int64_t rows = 0;
  std::int64_t lines = 0;
  Skipped comments;
  Skipped empty_rows;
  Skipped headers;
};

/// Parses whole records of delimited text into rows of the table. Lines count from 0. Throws LineError, or InputError
/// if the fault lies in the layout's own first row.
ParsedRows parse_rows(std::string_view text, const TableLayout& layout);

}  // namespace yoke::io
