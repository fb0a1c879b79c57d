#pragma once

#include <optional>
#include <string_view>

#include "io/short_decimal.hpp"

namespace yoke::io {

struct NumberFormat {
  char decimal = '.';
  /// Whether the other mark may set off thousands, as a space or an apostrophe always may. Safe only once `decimal` is
  /// certain.
  bool grouped = false;
};

/// Reads a finite number in its plainest spelling, correctly rounded. Returns where it ends, or null if there is none.
const char* scan_any_number(const char* first, const char* last, char decimal, double& value);

/// The same, but faster for the numbers that most files hold.
[[gnu::always_inline]] inline const char* scan_number(const char* first, const char* last, char decimal,
                                                      double& value) {
  const char* end = last - first >= short_decimal_reach ? scan_short_decimal(first, decimal, value) : nullptr;
  return end != nullptr ? end : scan_any_number(first, last, decimal, value);
}

/// The finite number that is the whole of `cell`. It may begin with "+" or a typographic minus.
std::optional<double> parse_number(std::string_view cell, NumberFormat format = {});

/// Whether `cell` is a number in any format.
bool looks_numeric(std::string_view cell);

/// Whether `cell` is a number with a currency sign, a per cent sign or brackets around it, such as $5 or [1.5.
bool is_marked_number(std::string_view cell);

/// Whether `cell` is empty or stands for a value that is not known or not finite, such as NA, inf or #DIV/0!.
bool is_missing(std::string_view cell);

}  // namespace yoke::io
