#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "yoke/error.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Text is bytes: only ASCII has a meaning here, whatever the locale. A line ends with LF, CRLF or CR.
namespace yoke::io {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The first of the characters `wanted` from `next` on, or `end`.
template <class... Chars>
const char* find_any(const char* next, const char* end, Chars... wanted) {
#ifdef __SSE2__
  for (; end - next >= 16; next += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(next));
    const unsigned found = _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)) | ...));
    if (found != 0) return next + std::countr_zero(found);
  }
#endif
  while (next != end && ((*next != wanted) && ...)) ++next;
  return next;
}

/// Steps over the line end at `next`, if the text has not ended.
inline const char* skip_line_end(const char* next, const char* end) {
  if (next == end) return end;
  return next + (*next == '\r' && next + 1 != end && next[1] == '\n' ? 2 : 1);
}

/// Removes the first line from `text` and returns it without its line end.
inline std::string_view take_line(std::string_view& text) {
  const char* end = text.data() + text.size();
  const std::string_view line(text.data(), find_any(text.data(), end, '\n', '\r'));
  text = {skip_line_end(line.data() + line.size(), end), end};
  return line;
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes the first run of characters other than blanks from `text` and returns it; empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
  text.remove_prefix(word.size());
  return word;
}

std::string lower_case(std::string_view text);

/// `text` in quotes for a message: shortened, and without control characters.
std::string excerpt(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::int64_t count, std::string_view noun);

/// A fault in a piece of text, thrown by code that knows neither the file nor where in it the piece lies.
struct LineError : std::runtime_error {
  LineError(std::int64_t line, int column, const std::string& cause)
      : std::runtime_error(cause), line(line), column(column) {}

  /// The error for the user, given the number in `file` of the piece's first line.
  InputError in(std::string_view file, std::int64_t first_line = 1) const;

  std::int64_t line;  ///< From 0 within the piece.
  int column;         ///< From 0; `whole_line` if no one cell is at fault.
};

constexpr int whole_line = -1;

inline LineError missing_label(std::int64_t line, int column) {
  return {line, column, "the label is missing; fill it in, or remove the row"};
}

inline InputError holds_no_numbers(const std::string& name) { return InputError{name + " holds no numbers"}; }

}  // namespace yoke::io
