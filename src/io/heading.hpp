#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/dialect.hpp"

namespace yoke::io {

/// What stands above the data of a delimited file.
struct Heading {
  /// How many rows of the sample are titles or the header.
  std::size_t rows = 0;
  /// The header's cells; none if there is no header.
  std::vector<std::string> names;
  /// What was skipped, and what might have been a header.
  std::vector<std::string> notes;
};

/// Finds where the data begins among `rows`, of which at least one holds a number. `has_header` settles whether the
/// first row of full width is a header.
Heading find_heading(std::span<const SampleRow> rows, char separator, std::optional<bool> has_header);

}  // namespace yoke::io
