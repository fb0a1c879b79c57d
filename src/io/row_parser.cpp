#include "io/row_parser.hpp"

#include <fmt/core.h>

#include <array>

#include "io/records.hpp"

namespace yoke::io {
namespace {

bool labels_total(std::string_view cell) {
  constexpr std::array<std::string_view, 6> labels{"Total", "TOTAL", "total", "Totals", "Grand Total", "Sum"};
  return std::ranges::find(labels, cell) != labels.end();
}

/// Steps over a cell that is not used, up to the character `stop`. Returns null if it needs a closer look.
const char* scan_unused_cell(const char* next, const char* end, char stop, bool is_text) {
  const char* start = next;
  while (next != end && *next != stop && static_cast<unsigned char>(*next) > '\r') ++next;
  const std::string_view cell = trim({start, next});
  if (cell.empty() ? stop == ' ' : cell.front() == '#') return nullptr;
  return labels_total(cell) || (is_text && looks_numeric(cell)) ? nullptr : next;
}

/// The fast path: reads one row in a single pass, if nothing in it needs thought. Returns the start of the next line,
/// or null to leave the row to `RecordParser`.
const char* scan_plain_row(const char* next, const char* end, const TableLayout& layout, double* row,
                           std::string_view& label) {
  const char separator = layout.separator;
  const char decimal = layout.numbers.decimal;
  if (decimal == separator) return nullptr;
  const auto skip = [&](char c) {
    if (next == end || *next != c) return false;
    ++next;
    return true;
  };
  const int* const last = &layout.places.back();
  for (const int* place = layout.places.data();; ++place) {
    while (next != end && *next == ' ') ++next;
    const bool quoted = skip('"');
    const char* const start = next;
    next = *place >= 0 ? scan_number(next, end, decimal, row[*place])
                       : scan_unused_cell(next, end, quoted ? '"' : separator, *place == TableLayout::text_column);
    if (next == nullptr) return nullptr;
    if (*place == TableLayout::label_column) {
      label = trim({start, next});
      if (label.empty()) return nullptr;
    }
    if (quoted && !skip('"')) return nullptr;
    if (place == last) break;
    if (!skip(separator)) return nullptr;
  }
  while (next != end && (*next == separator || *next == ' ')) ++next;
  return next == end || is_line_end(*next) ? skip_line_end(next, end) : nullptr;
}

/// Reads any one record, and says what is wrong with it.
class RecordParser {
 public:
  RecordParser(const TableLayout& layout, ParsedRows& parsed) : layout_(layout), parsed_(parsed) {}

  /// Removes a record from `text`. Returns whether it was data, which is then in `row` and `label`.
  bool take(std::string_view& text, double* row, std::string_view& label) {
    line_ = parsed_.lines;
    if (is_comment(text)) {
      refuse_if_data(take_line(text));
      ++parsed_.lines;
      return skip(parsed_.skipped.comments);
    }
    const int written = take_row(text, layout_.separator, cells_, parsed_.lines);
    if (cells_.empty()) return skip(parsed_.skipped.empty_rows);
    if (repeats_heading()) return skip(parsed_.skipped.headers);

    const auto width = static_cast<int>(layout_.places.size());
    check_width(line_, written, static_cast<int>(cells_.size()), layout_.required_cells, width);
    cells_.resize(width);
    for (int column = 0; column < width; ++column) read_cell(column, row);
    if (layout_.label != left_out) label = cells_[layout_.label];
    if (std::ranges::any_of(cells_, labels_total)) {
      parsed_.totals.push_back({parsed_.rows, line_});
    } else if (layout_.needs_label && label.empty()) {
      throw missing_label(line_, layout_.label);
    }
    return true;
  }

 private:
  bool skip(Occurrences& kind) const {
    kind.add(line_);
    return false;
  }

  bool repeats_heading() const {
    return std::ranges::any_of(layout_.heading_rows, [&](const auto& row) { return std::ranges::equal(row, cells_); });
  }

  /// Where rows begin with text, "#1 Main Street,4,5" is as likely a row as a comment.
  void refuse_if_data(std::string_view comment) const {
    const std::string_view rest = trim(comment).substr(1);
    if (layout_.places[0] >= 0 || rest.empty() || is_blank(rest.front())) return;
    const std::string row = fmt::format("x{}", rest);
    std::vector<double> values(layout_.table_columns);
    std::string_view label;
    if (scan_plain_row(row.data(), row.data() + row.size(), layout_, values.data(), label) == nullptr) return;
    throw LineError(line_, 0, "this may be a comment or a row; put the cell in quotes, or a space after the #");
  }

  void read_cell(int column, double* row) const {
    const std::string_view cell = cells_[column];
    const int place = layout_.places[column];
    if (place >= 0) {
      const auto value = parse_number(cell, layout_.numbers);
      if (!value) throw LineError(line_, column, explain(cell));
      row[place] = *value;
    } else if (place == TableLayout::text_column && looks_numeric(cell)) {
      const auto cause =
          fmt::format("further down this column holds {}, but {}", excerpt(cell), explain(layout_.first_row[column]));
      throw LineError(layout_.first_line, column, cause).in(layout_.file);
    }
  }

  std::string explain(std::string_view cell) const {
    constexpr std::string_view otherwise = "remove the row, or leave the column out with --columns";
    if (cell.empty()) return fmt::format("a value is missing; fill it in, {}", otherwise);
    if (is_missing(cell)) return fmt::format("{} is not a finite number; replace it, {}", excerpt(cell), otherwise);
    if (looks_numeric(cell)) {
      return fmt::format(
          "{} does not fit the decimal mark '{}'; write all numbers alike, or give --decimal point or "
          "--decimal comma",
          excerpt(cell), layout_.numbers.decimal);
    }
    if (is_marked_number(cell)) {
      return fmt::format("{} is not a plain number; save the column without symbols, or leave it out with --columns",
                         excerpt(cell));
    }
    const bool may_be_header = layout_.names.empty() && std::ranges::count(layout_.first_row, cell) > 0;
    return fmt::format("{} is not a number; correct it, {}{}", excerpt(cell), otherwise,
                       may_be_header ? " (if this line names the columns, give --header)" : "");
  }

  const TableLayout& layout_;
  ParsedRows& parsed_;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
};

void refuse_negative(const double* row, const TableLayout& layout, std::int64_t line) {
  const double* negative = std::find_if(row, row + layout.table_columns, [](double value) { return value < 0; });
  if (negative == row + layout.table_columns) return;
  const auto column = static_cast<int>(std::ranges::find(layout.places, negative - row) - layout.places.begin());
  throw LineError(line, column, fmt::format("{} is negative; {}", *negative, *layout.negative_mend));
}

}  // namespace

ParsedRows parse_rows(std::string_view text, const TableLayout& layout) {
  ParsedRows parsed;
  // A number and what ends it take two bytes or more. The extra row is for one that is begun and then given up.
  parsed.values = std::make_unique_for_overwrite<double[]>(text.size() / 2 + 1 + layout.table_columns);
  RecordParser careful(layout, parsed);
  const char* const end = text.data() + text.size();
  while (!text.empty()) {
    double* row = parsed.values.get() + parsed.rows * layout.table_columns;
    const std::int64_t line = parsed.lines;
    std::string_view label;
    if (const char* next = scan_plain_row(text.data(), end, layout, row, label)) {
      text = {next, end};
      ++parsed.lines;
    } else if (!careful.take(text, row, label)) {
      continue;
    }
    if (layout.negative_mend) refuse_negative(row, layout, line);
    if (layout.label != left_out) parsed.labels.push_back(label);
    ++parsed.rows;
  }
  return parsed;
}

}  // namespace yoke::io
