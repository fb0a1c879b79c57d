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
  std::vector<std::string> names = {};
  /// What was skipped, and what might have been a header.
  std::vector<std::string> notes = {};
};

/// Finds where the data begins among `rows`, of which at least one holds a number. `has_header` settles whether the
/// first row of full width is a header.
Heading find_heading(std::span<const SampleRow> rows, char separator, std::optional<bool> has_header);

/// pandas writes ",0,1,2" above an index and columns without names.
bool is_pandas_header(const SampleRow& row);

/// The names in a comment just above the data, where NumPy's `savetxt` puts them; none if it is another remark.
std::vector<std::string> names_in_comment(std::string_view above, char separator, int width);

/// Tells that `titles`, of which there is at least one, were skipped.
std::string titles_note(std::span<const SampleRow> titles);

/// `sample` to the end of `rows`. Comments and empty rows below them are left to a parser, which counts them.
std::string_view text_above(std::string_view sample, std::span<const SampleRow> rows);

struct Extent {
  std::size_t bytes = 0;
  std::int64_t lines = 0;
};

Extent extent_of(std::string_view text);

}  // namespace yoke::io
