#include "io/csv_layout.hpp"

#include <fmt/core.h>

#include <array>

#include "io/columns.hpp"
#include "io/digits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

using Rows = std::span<const SampleRow>;

std::vector<std::string> named_columns(const CsvBinding& binding) {
  std::vector<std::string> names = binding.columns;
  std::erase_if(names, [](const std::string& choice) { return parse_integer<int>(choice).has_value(); });
  return names;
}

std::ptrdiff_t count_names(const SampleRow& row, std::span<const std::string> names) {
  return std::ranges::count_if(names, [&](const std::string& name) {
    return !name.empty() && std::ranges::count(row.cells, lower_case(trim(name)),
                                               [](auto cell) { return lower_case(unescape(cell)); }) > 0;
  });
}

/// The first row with the most of `names`; the end if none has any.
Rows::iterator row_with_names(Rows rows, std::span<const std::string> names) {
  const auto best = std::ranges::max_element(rows, {}, [&](const SampleRow& row) { return count_names(row, names); });
  return best != rows.end() && count_names(*best, names) > 0 ? best : rows.end();
}

char choose_csv_separator(std::string_view sample, const CsvBinding& binding) {
  if (binding.separator) return *binding.separator;
  const std::vector<std::string> names = named_columns(binding);
  const auto names_found = [&](char separator) {
    const std::vector<SampleRow> rows = split_sample(sample, separator, no_comments);
    const auto header = row_with_names(rows, names);
    return header == Rows(rows).end() ? 0 : count_names(*header, names);
  };
  const std::array separators{detect_text_separator(sample).value_or(','), '\t', ';', '|', ',', ' '};
  if (!names.empty()) return std::ranges::max(separators, {}, names_found);
  const bool is_one_column =
      std::ranges::all_of(binding.columns, [](const std::string& choice) { return choice == "1"; });
  return detect_text_separator(sample).value_or(is_one_column ? ',' : ' ');
}

/// Whether `row` has words in every numbered column that should hold something else; unknown if all are text.
std::optional<bool> is_wordy(const SampleRow& row, const CsvBinding& binding) {
  std::optional<bool> wordy;
  for (std::size_t i = 0; i < binding.fields.size(); ++i) {
    if (binding.fields[i].kind == CsvField::Kind::Text) continue;
    const std::string_view cell = cell_at(row, parse_integer<int>(binding.columns[i]).value_or(0) - 1);
    std::array<std::byte, 8> value{};
    if (!cell.empty() &&
        (is_digit(cell[0]) || looks_numeric(cell) || read_value(cell, binding.fields[i], {}, value.data())))
      return false;
    wordy = wordy.value_or(false) || !is_missing(cell);
  }
  return wordy;
}

Heading find_csv_heading(Rows rows, char separator, const CsvBinding& binding) {
  const std::vector<std::string> names = named_columns(binding);
  auto first = row_with_names(rows, names);
  std::optional<bool> is_header = binding.input.header;
  if (!names.empty()) is_header = is_header.value_or(true);
  if (first == rows.end()) {
    const bool is_wide = commonest_width(rows) > 1;
    first = std::find_if(rows.begin(), rows.end() - 1, [&](const SampleRow& row) {
      return !is_wide || row.cells.size() > 1 || (is_header != true && row.text.find(separator) != row.text.npos);
    });
  }
  const Rows titles(rows.begin(), first);
  Heading heading{titles.size()};
  if (!titles.empty()) heading.notes.push_back(titles_note(titles));
  if (!is_header) {
    is_header = is_wordy(*first, binding);
    if (is_header != false) {
      heading.notes.push_back(fmt::format("read line {}, {}, as {}; set CsvInput::header if that is wrong",
                                          first->line + 1, excerpt(first_line_of(*first)),
                                          is_header ? "a header" : "data"));
    }
  }
  if (is_header == true) {
    ++heading.rows;
    std::ranges::transform(first->cells, std::back_inserter(heading.names), unescape);
  }
  return heading;
}

/// With the empty ones at its end.
int written_cells(const SampleRow& row, char separator) {
  std::vector<std::string_view> cells;
  std::string_view text = row.text;
  std::int64_t line = 0;
  return take_row(text, separator, cells, line);
}

/// `first` is the header, or else the first row of `data`.
void bind_columns(const SampleRow& first, Rows data, const std::string& file, const CsvBinding& binding,
                  CsvLayout& layout) {
  const int usual = commonest_width(data);
  const int written = written_cells(first, layout.separator);
  layout.width = layout.names.empty() ? std::max(usual, written) : written;

  std::vector<int> numeric;
  std::vector<bool> may_be_left_off(layout.width);
  layout.columns.clear();
  layout.required_cells = usual;
  for (std::size_t i = 0; i < binding.fields.size(); ++i) {
    using enum CsvField::Kind;
    const CsvField& field = binding.fields[i];
    const int column = choose_column(binding.columns[i], layout.names, layout.width, file);
    if (std::ranges::count(layout.columns, column) > 0) throw chosen_twice(column);
    layout.columns.push_back(column);
    if (field.kind == Signed || field.kind == Unsigned || field.kind == Float) numeric.push_back(column);
    may_be_left_off[column] = field.present_offset.has_value();
    layout.required_cells = std::max(layout.required_cells, column + 1);
  }
  layout.required_cells = std::min(layout.required_cells, layout.width);
  while (layout.required_cells > 0 && may_be_left_off[layout.required_cells - 1]) --layout.required_cells;
  layout.numbers = choose_number_format(binding.input.decimal, data, numeric, layout.separator);
}

}  // namespace

std::optional<CsvLayout> detect_csv_layout(std::string_view sample, const std::string& file, const CsvBinding& binding,
                                           const CsvLayout* before) {
  CsvLayout layout = before != nullptr ? *before : CsvLayout{choose_csv_separator(sample, binding)};
  const std::vector<SampleRow> rows = split_sample(sample, layout.separator, no_comments);
  if (rows.empty()) return std::nullopt;
  if (before != nullptr) {
    layout.heading = {};
    const auto header = row_with_names(first_rows(rows, before->heading.lines), before->names);
    if (header == first_rows(rows, before->heading.lines).end() ||
        2 * count_names(*header, before->names) < std::ssize(before->names))
      return layout;
  }
  Heading heading = find_csv_heading(rows, layout.separator, binding);
  layout.heading = extent_of(text_above(sample, Rows(rows).first(heading.rows)));
  layout.names = std::move(heading.names);
  layout.notes = std::move(heading.notes);
  bind_columns(rows[heading.rows - (layout.names.empty() ? 0 : 1)], Rows(rows).subspan(heading.rows), file, binding,
               layout);
  return layout;
}

}  // namespace yoke::io
