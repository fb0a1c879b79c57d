#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv_cell.hpp"
#include "io/heading.hpp"

namespace yoke::io {

/// What to read from delimited text, and where to put it.
struct CsvBinding {
  CsvInput input;
  /// One for each of `fields`.
  std::vector<std::string> columns;
  std::vector<CsvField> fields;
  std::int64_t record_bytes = 0;
  /// If so, the first field is a label, which no row may leave empty.
  bool needs_label = false;
  /// Unset to tell from the content.
  std::optional<char> separator = separator_named(input.format);
};

/// How to read one part.
struct CsvLayout {
  char separator = ',';
  NumberFormat numbers = {};
  /// From 0, for each field.
  std::vector<int> columns = {};
  /// A row has at most `width` cells, and at least `required_cells`.
  int width = 0;
  int required_cells = 0;

  Extent heading = {};
  /// None if there is no header.
  std::vector<std::string> names = {};
  std::vector<std::string> notes = {};
};

/// The layout of `file`, which begins with `sample`; none if that has no rows. `before` is the layout of an earlier
/// part. Throws LineError or InputError.
std::optional<CsvLayout> detect_csv_layout(std::string_view sample, const std::string& file, const CsvBinding& binding,
                                           const CsvLayout* before);

}  // namespace yoke::io
