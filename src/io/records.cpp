#include "io/records.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "io/limits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t quote = text.find('"', opening + 1);
  while (quote != nowhere && text.substr(quote + 1).starts_with('"')) quote = text.find('"', quote + 2);
  return quote;
}

bool ends_cell(char c, char separator) { return c == separator || is_line_end(c) || (separator == ' ' && c == '\t'); }

/// Whether a cell begins where `before` ends.
bool precedes_cell(std::string_view before, char separator) {
  while (!before.empty() && !ends_cell(before.back(), separator) && is_blank(before.back())) before.remove_suffix(1);
  return before.empty() || ends_cell(before.back(), separator);
}

/// The length of `text` up to and with its last line end.
std::size_t whole_lines(std::string_view text) {
  std::size_t size = 0;
  for (const char line_end : {'\n', '\r'}) {
    const auto* last = static_cast<const char*>(memrchr(text.data() + size, line_end, text.size() - size));
    if (last != nullptr) size = last + 1 - text.data();
  }
  return size;
}

std::int64_t count_line_ends(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    count += text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'));
  }
  return count;
}

/// Where the last whole record ends. No quote is open at `unquoted`, which lies in the line that begins at `record`.
std::size_t walk_records(std::string_view text, std::size_t record, std::size_t unquoted, char separator,
                         CommentTest comments) {
  while (true) {
    const std::size_t quote = text.find('"', unquoted);
    const std::size_t lines = whole_lines(text.substr(0, quote).substr(unquoted));
    if (lines > 0) record = unquoted + lines;
    if (quote == nowhere) return record;

    const bool opens = precedes_cell(text.substr(0, quote), separator) && !comments(text.substr(record));
    const std::size_t last = opens ? closing_quote(text, quote) : quote;
    if (last == nowhere) return record;
    unquoted = last + 1;
  }
}

/// Removes a cell from `text`, up to the character that ends it.
std::string_view take_cell(std::string_view& text, char separator, int column, std::int64_t& line, Quotes quotes) {
  std::size_t closing = 0;
  if (text.starts_with('"')) closing = closing_quote(text, 0);
  const char* rest = text.data() + std::min(closing, text.size());
  const std::size_t size =
      find_any(rest, text.end(), separator, separator == ' ' ? '\t' : '\n', '\n', '\r') - text.data();
  const std::string_view cell = trim(text.substr(0, size));
  text.remove_prefix(size);
  if (closing == 0) return cell;

  const std::int64_t line_ends = count_line_ends(cell);
  const bool wholly_quoted = closing == cell.size() - 1;
  // Text after a quote that closes on a later line means that the quote belongs to another cell.
  if (closing == nowhere || (!wholly_quoted && line_ends > 0)) {
    throw LineError(line, column, "a quote is opened and not closed; close it or remove it");
  }
  line += line_ends;
  return wholly_quoted && quotes == Quotes::Removed ? trim(cell.substr(1, closing - 1)) : cell;
}

}  // namespace

bool is_comment(std::string_view text) {
  constexpr std::array error_values{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
  while (text.starts_with(' ')) text.remove_prefix(1);
  return text.starts_with('#') && std::ranges::none_of(error_values, [&](auto name) { return text.starts_with(name); });
}

// A lone quote that begins no cell either closes one or means nothing, so no quote is open behind it. The last few
// quotes thus mostly settle the matter, and the text before them need not be walked.
std::size_t whole_records(std::string_view text, std::optional<char> separator, CommentTest comments) {
  constexpr int most_tries = 64;
  if (text.ends_with('\r')) text.remove_suffix(1);  // it may be half of a CRLF
  if (!separator) return whole_lines(text);
  std::string_view before = text.substr(0, whole_lines(text));
  for (int tries = 0; tries < most_tries; ++tries) {
    const auto* quote = static_cast<const char*>(memrchr(before.data(), '"', before.size()));
    if (quote == nullptr && tries == 0) return before.size();
    if (quote == nullptr) break;
    before = {text.data(), quote};
    if (quote[1] == '"' || before.ends_with('"') || precedes_cell(before, *separator)) continue;
    const std::size_t line = whole_lines(before);
    const std::size_t end =
        comments(text.substr(line)) ? line : walk_records(text, line, before.size() + 1, *separator, comments);
    if (end > line) return end;
    before = text.substr(0, line);
  }
  return walk_records(text, 0, 0, *separator, comments);
}

void take_record(std::string_view& text, char separator, std::vector<std::string_view>& cells, std::int64_t& line,
                 Quotes quotes) {
  cells.clear();
  const auto at_line_end = [&] { return text.empty() || is_line_end(text.front()); };
  while (true) {
    while (!text.empty() && is_blank(text.front()) && (separator != '\t' || text.front() == ' ')) text.remove_prefix(1);
    if (separator == ' ' && at_line_end()) break;
    if (cells.size() == max_columns) {
      throw LineError(line, whole_line, fmt::format("more than the limit of {} columns", max_columns));
    }
    cells.push_back(take_cell(text, separator, static_cast<int>(cells.size()), line, quotes));
    if (at_line_end()) break;
    text.remove_prefix(1);
  }
  take_line(text);
  ++line;
}

int take_row(std::string_view& text, char separator, std::vector<std::string_view>& cells, std::int64_t& line,
             Quotes quotes) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  take_record(text, separator, cells, line, quotes);
  const auto written = static_cast<int>(cells.size());
  while (!cells.empty() && (quotes == Quotes::Kept ? unquote(cells.back()) : cells.back()).empty()) cells.pop_back();
  return written;
}

void check_width(std::int64_t line, int written, int filled, int required, int width) {
  if (written >= required && filled <= width) return;
  throw LineError(line, whole_line,
                  fmt::format("{} where the table has {}; mend or remove the row",
                              counted(std::max(filled, std::min(written, width)), "cell"), width));
}

std::string_view unquote(std::string_view cell) {
  return cell.starts_with('"') && closing_quote(cell, 0) == cell.size() - 1 ? cell.substr(1, cell.size() - 2) : cell;
}

std::string unescape(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) text += cell[i];
  return text;
}

}  // namespace yoke::io
