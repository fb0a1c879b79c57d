#include "io/table_layout.hpp"

#include <fmt/format.h>

#include <array>

#include "io/columns.hpp"
#include "io/dialect.hpp"
#include "io/heading.hpp"
#include "io/records.hpp"

namespace yoke::io {
namespace {

using Rows = std::span<const SampleRow>;

bool has_number(Rows data, int column) {
  return std::ranges::any_of(data, [&](const SampleRow& row) { return looks_numeric(cell_at(row, column)); });
}

/// A column of prices or percentages was meant as numbers, so it is refused rather than left out as text.
bool is_marked(Rows data, int column) {
  const auto marked = [&](const SampleRow& row) { return is_marked_number(cell_at(row, column)); };
  return 2 * std::ranges::count_if(data, marked) > std::ssize(data);
}

bool counts_rows(Rows data, int column) {
  const auto first = parse_number(cell_at(data[0], column));
  if (first != 0 && first != 1) return false;
  double expected = *first;
  return std::ranges::all_of(data, [&](const auto& row) { return parse_number(cell_at(row, column)) == expected++; });
}

/// Picks every column that measures something, and notes the others.
std::vector<int> choose_by_content(Rows data, const std::vector<std::string>& names, int width, TableLayout& layout) {
  std::vector<int> used;
  std::vector<int> ids;
  std::vector<int> texts;
  for (int column = 0; column < width; ++column) {
    if (column == layout.label) continue;
    if (!names.empty() && is_id(names[column], data, column)) {
      ids.push_back(column);
    } else {
      (has_number(data, column) || is_marked(data, column) ? used : texts).push_back(column);
    }
  }
  if (used.empty()) {  // then the ids are all there is to read
    std::ranges::copy_if(std::exchange(ids, {}), std::back_inserter(used),
                         [&](int id) { return has_number(data, id); });
  }
  layout.places = places_of(used, width);
  for (const int column : texts) layout.places[column] = TableLayout::text_column;

  constexpr std::size_t most_named = 12;
  std::vector<std::string> others;
  for (int column = 0; column < width && others.size() < most_named; ++column) {
    if (layout.places[column] >= 0 || column == layout.label) continue;
    const std::string name = names.empty() || names[column].empty() ? "" : fmt::format(" {}", excerpt(names[column]));
    const char* reason = layout.places[column] == left_out ? "an id" : "no numbers";
    others.push_back(fmt::format("column {}{} ({})", column + 1, name, reason));
  }
  if (!others.empty()) {
    layout.notes.push_back(fmt::format("used column{} {}; left out {}{}", used.size() == 1 ? "" : "s",
                                       column_ranges(used), fmt::join(others, ", "),
                                       width - used.size() > most_named ? ", ..." : ""));
  }
  return used;
}

/// The column of labels, or `left_out` where they are optional and the table seems to have none.
int find_label(const LabelChoice& label, Rows data, const std::vector<std::string>& names, int width,
               const std::string& file, const TableInput& input) {
  TableLayout trial;
  try {
    trial.label = label.column.empty() ? width - 1 : choose_column(label.column, names, width, file);
  } catch (const InputError&) {
    if (label.is_required) throw;
    return left_out;
  }
  if (input.columns.empty()) {
    return label.is_required || std::ssize(choose_by_content(data, names, width, trial)) >= label.feature_count
               ? trial.label
               : left_out;
  }
  if (std::ranges::count(choose_columns(input.columns, names, width, file), trial.label) == 0) return trial.label;
  if (!label.is_required) return left_out;
  throw UsageError(fmt::format("column {} is both the label and a feature; give --label-column, or other --columns",
                               trial.label + 1));
}

/// The columns of `data`. A last column of remarks may be empty in most rows.
int data_width(Rows data, char separator) {
  const int usual = usual_width(data);
  int width = usual;
  for (const SampleRow& row : data) {
    if (separator == ' ' || std::ssize(row.cells) <= width) continue;
    // Padding shows that the file was written with those columns, and that this row is not just too long.
    if (std::ranges::count(data[0].text, separator) + 1 >= std::ssize(row.cells))
      width = static_cast<int>(row.cells.size());
  }
  return width;
}

/// "x" above "1,5" is either a header above decimal commas or a title above two columns.
void refuse_if_one_column_or_two(Rows above, Rows data) {
  const auto could_be_one_number = [](const SampleRow& row) {
    std::string_view text = row.text;
    return parse_number(trim(take_line(text)), {','}).has_value();
  };
  if (above.empty() || above.back().text.find(',') != std::string_view::npos) return;
  const auto cut = std::ranges::find_if(data, [](const SampleRow& row) { return row.cells.size() == 2; });
  if (cut == data.end() || !std::ranges::all_of(data, could_be_one_number)) return;
  throw LineError(cut->line, whole_line,
                  "this may be two columns, or one with decimal commas; give --format csv or --decimal comma");
}

char choose_separator(std::string_view sample, const TableInput& input) {
  const char separator = detect_separator(sample);
  const bool commas_are_decimal = input.decimal == ',' && sample.find('"') == std::string_view::npos;
  return separator == ',' && commas_are_decimal ? ';' : separator;
}

/// Keeps what the parser needs to know of the sample's text.
void copy_heading(std::string_view sample, Rows above, const SampleRow& first_row, TableLayout& layout) {
  layout.heading = text_above(sample, above);
  layout.heading_lines = extent_of(layout.heading).lines;
  for (const SampleRow& row : above) layout.heading_rows.emplace_back(row.cells.begin(), row.cells.end());
  layout.first_line = first_row.line;
  layout.first_row.assign(first_row.cells.begin(), first_row.cells.end());
  layout.first_row.resize(layout.places.size());
}

}  // namespace

bool has_fraction(Rows data, int column) {
  return std::ranges::any_of(data, [&](const SampleRow& row) {
    const std::string_view cell = cell_at(row, column);
    // An id that has passed through a column of floats is written 17.0.
    const std::size_t mark = cell.find_last_of(".,");
    return mark != std::string_view::npos && cell.substr(mark + 1) != "0" && looks_numeric(cell);
  });
}

bool is_id(const std::string& name, Rows data, int column) {
  constexpr std::array counter_names{"index", "idx", "row", "rownum", "row_number", "no", "no.", "nr", "nr.", "#"};
  const std::string lower = lower_case(name);
  if (std::ranges::find(counter_names, lower) != counter_names.end()) return counts_rows(data, column);
  const bool is_pandas_index = (column == 0 && name.empty()) || lower.starts_with("unnamed: 0");
  const char before_id = name.size() > 2 ? name[name.size() - 3] : '_';
  const bool in_camel_case = before_id >= 'a' && before_id <= 'z' && name[name.size() - 2] == 'I';
  const bool ends_in_id = lower.ends_with("id") && (before_id == '_' || before_id == ' ' || in_camel_case);
  return (is_pandas_index || ends_in_id) && !has_fraction(data, column);
}

std::optional<TableLayout> detect_layout(std::string_view sample, const std::string& file, const TableInput& input,
                                         std::optional<char> separator, const std::optional<LabelChoice>& label) try {
  TableLayout layout;
  layout.file = file;
  layout.separator = separator ? *separator : choose_separator(sample, input);
  const std::vector<SampleRow> rows = split_sample(sample, layout.separator);
  if (usual_width(rows) == 0) return std::nullopt;

  Heading heading = find_heading(rows, layout.separator, input.header);
  const Rows above = Rows(rows).first(heading.rows);
  const Rows data = Rows(rows).subspan(heading.rows);
  if (usual_width(data) == 0) return std::nullopt;
  if (!separator && !input.decimal && layout.separator == ',') refuse_if_one_column_or_two(above, data);
  layout.notes = std::move(heading.notes);

  const int width = std::max(data_width(data, layout.separator), static_cast<int>(heading.names.size()));
  if (!heading.names.empty()) {
    heading.names.resize(width);
  } else if (input.header != false && (layout.separator != ' ' || !input.columns.empty())) {
    // Any short remark has as many words as some table has columns, so words count as names only when asked for.
    heading.names = names_in_comment({sample.data(), data[0].text.data()}, layout.separator, width);
  }
  if (label) layout.label = find_label(*label, data, heading.names, width, file, input);
  std::vector<int> used;
  if (input.columns.empty()) {
    used = choose_by_content(data, heading.names, width, layout);
  } else {
    used = choose_columns(input.columns, heading.names, width, file);
    layout.places = places_of(used, width);
  }
  if (used.empty()) return std::nullopt;
  if (layout.label != left_out) {
    layout.places[layout.label] = TableLayout::label_column;
    layout.needs_label = label->is_required;
    if (!heading.names.empty()) layout.label_name = heading.names[layout.label];
  }
  layout.table_columns = static_cast<int>(used.size());
  layout.required_cells = std::max(usual_width(data), std::ranges::max(used) + 1);
  while (layout.places[layout.required_cells - 1] == TableLayout::text_column) --layout.required_cells;
  if (!heading.names.empty()) {
    for (const int column : used) layout.names.push_back(heading.names[column]);
  }
  layout.numbers = choose_number_format(input.decimal, data, used, layout.separator);
  copy_heading(sample, above, data[0], layout);
  return layout;
} catch (const LineError& error) {
  throw error.in(file);
}

}  // namespace yoke::io
