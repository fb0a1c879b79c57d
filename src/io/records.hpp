#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Delimited text. A record is a line, unless a quoted cell holds line ends. A quote has meaning only at the start of
// a cell, and never in a comment. The separator ' ' stands for any run of blanks.
namespace yoke::io {

/// Whether the line at the start of `text` is a comment. A spreadsheet's error value, such as #N/A, is none.
bool is_comment(std::string_view text);

/// A format's own `is_comment`.
using CommentTest = bool (*)(std::string_view);
inline bool no_comments(std::string_view /*text*/) { return false; }

/// The length of the whole records at the start of `text`, which more text may follow. Without a separator, quotes
/// mean nothing and every line is a record.
std::size_t whole_records(std::string_view text, std::optional<char> separator, CommentTest comments = is_comment);

enum class Quotes : std::uint8_t { Removed, Kept };

/// Removes the first record from `text`, puts its cells in `cells` without their outer blanks, and adds
/// the lines it spans to `line`. Throws LineError for a quote that is left open, or too many cells.
void take_record(std::string_view& text, char separator, std::vector<std::string_view>& cells, std::int64_t& line,
                 Quotes quotes = Quotes::Removed);

/// `take_record` without the empty cells at the end, nor the byte order mark that files joined end to end each bring.
/// Returns how many cells were written.
int take_row(std::string_view& text, char separator, std::vector<std::string_view>& cells, std::int64_t& line,
             Quotes quotes = Quotes::Removed);

/// Throws LineError unless a row of `written` cells, `filled` without the empty ones at its end, fits a table.
void check_width(std::int64_t line, int written, int filled, int required, int width);

/// What is inside the quotes of `cell`, if they enclose all of it.
std::string_view unquote(std::string_view cell);

/// A cell's text, with doubled quotes made single.
std::string unescape(std::string_view cell);

}  // namespace yoke::io
