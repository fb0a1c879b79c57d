#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "io/numbers.hpp"
#include "yoke/io/csv.hpp"

// Cells of delimited text as values other than Text.
namespace yoke::io {

using detail::CsvField;

/// Stores the value of `cell` in `field.bytes` bytes at `value`. Returns false if it has none of the field's type.
bool read_value(std::string_view cell, const CsvField& field, NumberFormat numbers, std::byte* value);

/// Whether `cell` says that its value is not known.
bool is_absent(std::string_view cell);

/// Why `read_value` refused `cell`, and the mend.
std::string explain_value(std::string_view cell, const CsvField& field, NumberFormat numbers);

}  // namespace yoke::io
