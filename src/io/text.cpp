#include "io/text.hpp"

#include <fmt/core.h>

namespace yoke::io {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 40);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // keep UTF-8 characters whole
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, size < text.size() ? "..." : "");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

InputError LineError::in(std::string_view file, std::int64_t first_line) const {
  const std::string cell = column == whole_line ? "" : fmt::format(", column {}", column + 1);
  return InputError{fmt::format("{}, line {}{}: {}", file, first_line + line, cell, what())};
}

}  // namespace yoke::io
