#include "io/heading.hpp"

#include <fmt/core.h>

#include "io/records.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

/// The columns that hold a number further down than the first row with numbers, which may yet be a header.
std::vector<bool> numeric_columns(std::span<const SampleRow> rows, int width) {
  const auto is_typical = [&](const SampleRow& row) { return row.has_number && std::ssize(row.cells) == width; };
  auto to_skip = std::ranges::count_if(rows, is_typical) > 1 ? 1 : 0;
  std::vector<bool> numeric(width);
  for (const SampleRow& row : rows) {
    if (!is_typical(row) || to_skip-- > 0) continue;
    for (int column = 0; column < width; ++column)
      numeric[column] = numeric[column] || looks_numeric(row.cells[column]);
  }
  return numeric;
}

/// What a row holds where the data holds numbers.
struct Tally {
  int numbers = 0;
  int words = 0;
};

Tally tally(const SampleRow& row, const std::vector<bool>& numeric) {
  Tally tally;
  for (std::size_t column = 0; column < std::min(row.cells.size(), numeric.size()); ++column) {
    if (!numeric[column]) continue;
    if (looks_numeric(row.cells[column])) {
      ++tally.numbers;
    } else if (!is_missing(row.cells[column])) {
      ++tally.words;
    }
  }
  return tally;
}

/// Whether the cells after the first are whole numbers that rise by one, as years and pandas' default names do.
bool counts_up(const SampleRow& row) {
  std::optional<double> previous;
  for (const std::string_view cell : std::span(row.cells).subspan(1)) {
    const auto value = parse_number(cell);
    if (!value || !std::ranges::all_of(cell, is_digit) || (previous && *value != *previous + 1)) return false;
    previous = value;
  }
  return previous.has_value();
}

/// Whether `row` is a line of units in brackets, or a rule, such as may stand below a header.
bool is_annotation(const SampleRow& row) {
  const auto annotates = [](std::string_view cell) {
    const bool is_unit = (cell.starts_with('(') || cell.starts_with('[')) && cell.size() > 2 && !is_digit(cell[1]);
    return is_unit || (cell.size() > 1 && cell.find_first_not_of("-=+:") == std::string_view::npos);
  };
  const auto fits = [&](std::string_view cell) { return annotates(cell) || cell.empty() || cell == "-"; };
  return std::ranges::any_of(row.cells, annotates) && std::ranges::all_of(row.cells, fits);
}

/// Whether `row`, which has words for numbers, is data with a fault rather than a header: the line above it already
/// names each column.
bool is_spoilt_data(const SampleRow& above, const SampleRow& row, const std::vector<bool>& numeric) {
  if (row.line != above.line + 1 || above.cells.size() != numeric.size()) return false;
  if (is_annotation(above) || is_annotation(row) || row.cells == above.cells) return false;
  // Above a single column, any title is as wide as a header.
  if (numeric.size() == 1 && above.cells[0].find_first_of(" =:") != std::string_view::npos) {
    return std::ranges::any_of(row.cells[0], is_digit);
  }
  // Groups of columns, in a row above their names, repeat or leave gaps.
  return tally(above, numeric).words == std::ranges::count(numeric, true) &&
         std::ranges::adjacent_find(above.cells) == above.cells.end();
}

std::size_t guess_heading_rows(std::span<const SampleRow> rows, int width) {
  const std::vector<bool> numeric = numeric_columns(rows, width);
  const auto last_numeric = std::find(numeric.rbegin(), numeric.rend(), true).base() - numeric.begin();
  std::size_t count = 0;
  bool below_header = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const SampleRow& row = rows[i];
    const auto [numbers, words] = tally(row, numeric);
    const bool is_full = std::ssize(row.cells) >= last_numeric;
    if (i == 0 && rows.size() > 1 && is_pandas_header(row) && !rows[1].cells[0].empty()) return 1;
    if (is_full && words == 0 && (numbers > 0 || below_header)) break;
    if (is_full && below_header && is_spoilt_data(rows[i - 1], row, numeric)) break;
    // A row with as many numbers as words may be data with a fault, so it is skipped only above a header.
    const bool is_wordy =
        numbers == 0 ? words > 0 || (!is_full && !is_missing(row.cells[0])) : words > numbers && !below_header;
    if (is_wordy) count = i + 1;
    below_header = below_header || (is_wordy && is_full && numbers == 0);
  }
  return count;
}

std::size_t count_heading_rows(std::span<const SampleRow> rows, int width, std::optional<bool> has_header) {
  const std::size_t guess = guess_heading_rows(rows, width);
  const auto is_full = [&](const SampleRow& row) { return std::ssize(row.cells) >= width; };
  const std::size_t first_full = std::ranges::find_if(rows, is_full) - rows.begin();
  if (!has_header) return guess;
  return *has_header ? std::max(guess, first_full + 1) : std::min(guess, first_full);
}

/// The names in `row`, which lies above `data`; none if it is a title.
std::vector<std::string> names_in(const SampleRow& row, const SampleRow& data, int width, char separator) {
  std::vector<std::string> names;
  const auto size = std::ssize(row.cells);
  // R leaves out the header's cell above its quoted row names.
  if (size == width - 1 && row.text.starts_with('"') && data.text.starts_with('"')) {
    names.emplace_back();
  } else if (size < width || (size > width && separator == ' ')) {
    return names;
  }
  std::ranges::transform(row.cells, std::back_inserter(names), unescape);
  return names;
}

}  // namespace

Heading find_heading(std::span<const SampleRow> rows, char separator, std::optional<bool> has_header) {
  const int width = usual_width(rows);
  Heading heading;
  heading.rows = count_heading_rows(rows, width, has_header);
  const auto above = rows.first(heading.rows);
  const auto data = rows.subspan(heading.rows);
  if (data.empty()) return heading;

  std::vector<SampleRow> titles(above.begin(), above.end());
  auto header = titles.end() - (titles.empty() ? 0 : 1);
  while (header != titles.begin() && is_annotation(*header)) --header;
  // A line such as "150,4,setosa,versicolor,virginica" describes the file, and names no columns.
  if (!above.empty() && has_header.value_or(!looks_numeric(header->cells[0]))) {
    heading.names = names_in(*header, data[0], width, separator);
  }
  if (!heading.names.empty()) titles.erase(header);
  if (!titles.empty()) heading.notes.push_back(titles_note(titles));
  if (!has_header && heading.names.empty() && width > 2 && data.size() > 1 && counts_up(data[0]) &&
      !counts_up(data[1])) {
    heading.notes.push_back(
        fmt::format("read line {} as data; give --header if it names the columns", data[0].line + 1));
  }
  return heading;
}

bool is_pandas_header(const SampleRow& row) {
  return row.cells.size() > 1 && row.cells[0].empty() && row.cells[1] == "0" && counts_up(row);
}

std::vector<std::string> names_in_comment(std::string_view above, char separator, int width) {
  std::string_view line;
  while (!above.empty()) line = take_line(above);
  if (width < 2 || !is_comment(line)) return {};
  const auto rows = split_sample(trim(line).substr(1), separator);
  if (rows.empty() || rows[0].has_number || std::ssize(rows[0].cells) != width) return {};
  return {rows[0].cells.begin(), rows[0].cells.end()};
}

std::string titles_note(std::span<const SampleRow> titles) {
  return fmt::format("skipped {} above the data, starting at line {}: {}", counted(std::ssize(titles), "row"),
                     titles[0].line + 1, excerpt(first_line_of(titles[0])));
}

std::string_view text_above(std::string_view sample, std::span<const SampleRow> rows) {
  return {sample.begin(), rows.empty() ? sample.begin() : rows.back().text.end()};
}

Extent extent_of(std::string_view text) {
  Extent extent{text.size()};
  for (; !text.empty(); take_line(text)) ++extent.lines;
  return extent;
}

}  // namespace yoke::io
