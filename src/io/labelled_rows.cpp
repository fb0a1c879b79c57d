#include <fmt/core.h>

#include "io/columns.hpp"
#include "io/delimited_table.hpp"
#include "io/dialect.hpp"
#include "io/libsvm.hpp"
#include "io/libsvm_rows.hpp"

namespace yoke {
namespace io {
namespace {

using Labels = LabelledInput::Labels;

bool is_libsvm(const LabelledInput& input, std::string_view sample) {
  return input.format.empty() ? input.text_column.empty() && looks_like_libsvm(sample, true)
                              : lower_case(input.format) == "libsvm";
}

/// Of the columns in which most cells are numbers, those that are not ids.
std::vector<int> numeric_columns_of(std::span<const SampleRow> rows, std::span<const std::string> names) {
  std::vector<int> columns;
  for (int column = 0, width = commonest_width(rows); column < width; ++column) {
    const auto is_number = [&](const SampleRow& row) { return looks_numeric(cell_at(row, column)); };
    const bool identifies = column < std::ssize(names) && is_id(names[column], rows, column);
    if (!identifies && 2 * std::ranges::count_if(rows, is_number) >= std::ssize(rows)) columns.push_back(column);
  }
  return columns;
}

/// Whether the only numbers, if any, are the labels of texts.
bool holds_texts(std::string_view sample, const LabelledInput& input, const std::string& file) {
  const char separator = separator_named(input.format).value_or(detect_text_separator(sample).value_or(' '));
  const std::vector<SampleRow> all = split_sample(sample, separator);
  const int width = commonest_width(all);
  const auto first = std::ranges::find_if(all, [&](const SampleRow& row) { return std::ssize(row.cells) >= width; });
  if (first == all.end()) return false;
  const bool has_header = !first->has_number && first + 1 != all.end();
  const std::vector<std::string> names(first->cells.begin(), has_header ? first->cells.end() : first->cells.begin());
  const std::span rows(first + (has_header ? 1 : 0), all.end());

  // Decimal commas between blanks are cut like a table of texts.
  const auto has_prose = [](const SampleRow& row) {
    return std::ranges::any_of(row.cells,
                               [](auto cell) { return cell.find(' ') != cell.npos && !hides_numbers(cell); });
  };
  const std::vector<int> numeric = numeric_columns_of(rows, names);
  if (numeric.size() != 1) return numeric.empty();
  if (!input.label_column.empty()) return choose_column(input.label_column, names, width, file) == numeric[0];
  return !has_fraction(rows, numeric[0]) && std::ranges::any_of(rows, has_prose);
}

LabelledRows libsvm_rows(const Engine& engine, const Input& files, const LabelledInput& input) {
  if (!input.label_column.empty() || !input.columns.empty()) {
    throw UsageError(fmt::format("{} is a LIBSVM file, which has no columns to choose", files.name()));
  }
  const auto check = [labels = input.labels, mend = input.negative_mend](const LabelledRow& row, std::int64_t line) {
    const std::string_view label = row.label;
    if (label.empty() && labels == Labels::Required) throw missing_label(line, 0);
    if (std::ranges::find(label, ',') != label.end()) {
      throw LineError(
          line, 0,
          fmt::format("{} is several labels, and multilabel data is not read; keep one label a row", excerpt(label)));
    }
    for (int i = 0; mend && i < row.features.values.size(); ++i) {
      if (row.features.values[i] >= 0) continue;
      throw LineError(
          line, whole_line,
          fmt::format("feature {} is negative, {}; {}", row.features.indices[i], row.features.values[i], *mend));
    }
  };
  return {engine.stream<LabelledRow>(libsvm_passes(files, check)), LabelledKind::Libsvm};
}

Records sparse_rows(const ParsedRows& parsed, int columns) {
  static const Layout layout = Layout::of<LabelledRow>();
  RecordBuffer rows(layout);
  rows.reserve(parsed.rows, parsed.rows * (columns * 12 + 32));
  std::vector<int> indices(columns);
  std::vector<double> values(columns);
  for (std::int64_t row = 0; row < parsed.rows; ++row) {
    int count = 0;
    for (int column = 0; column < columns; ++column) {
      indices[count] = column;
      values[count] = parsed.values[row * columns + column];
      count += values[count] != 0;
    }
    const std::string_view label = parsed.labels.empty() ? "" : parsed.labels[row];
    const std::string unescaped = label.find('"') == std::string_view::npos ? "" : unescape(label);
    rows.add(LabelledRow{unescaped.empty() ? label : unescaped, {{indices.data(), count}, {values.data(), count}}});
  }
  return rows.release();
}

LabelledRows table_rows(const Engine& engine, const Input& files, const LabelledInput& input) {
  std::optional<LabelChoice> label;
  if (input.labels != Labels::None) label = {input.label_column, input.labels == Labels::Required, input.feature_count};
  TableLayout layout =
      find_table_layout(files, {input.paths, input.format, input.columns, input.header, input.decimal}, label);
  layout.negative_mend = input.negative_mend;
  const int columns = layout.table_columns;
  const auto convert = [columns](const ParsedRows& parsed) { return sparse_rows(parsed, columns); };
  const Notes notes;
  return {engine.stream<LabelledRow>(table_passes(files, layout, convert, sizeof(LabelledRow), notes)),
          LabelledKind::Table,
          columns,
          layout.names,
          layout.label_name,
          notes};
}

}  // namespace
}  // namespace io

LabelledKind labelled_kind(const LabelledInput& input) {
  io::check_dialect(input.format, {"libsvm", "text"}, input.decimal);
  const auto source = io::Input(input.paths).inspect();
  const std::string_view sample = io::sample_text(*source);
  if (io::is_libsvm(input, sample)) return LabelledKind::Libsvm;
  if (io::lower_case(input.format) == "text" || !input.text_column.empty()) return LabelledKind::Text;
  return input.columns.empty() && io::holds_texts(sample, input, source->name()) ? LabelledKind::Text
                                                                                 : LabelledKind::Table;
}

LabelledRows read_labelled_rows(const Engine& engine, const LabelledInput& input) {
  io::check_dialect(input.format, {"libsvm"}, input.decimal);
  const io::Input files(input.paths);
  const bool is_libsvm = io::is_libsvm(input, io::sample_text(*files.inspect()));
  return is_libsvm ? io::libsvm_rows(engine, files, input) : io::table_rows(engine, files, input);
}

}  // namespace yoke
