#include "io/dialect.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "io/records.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

/// Whether a cell that is no number shows that the row was cut in the wrong places, as "5;2" or "5 2" from a row of
/// decimal commas that was cut at its commas.
bool hides_numbers(std::string_view cell) {
  if (looks_numeric(cell)) return false;
  const std::size_t first = cell.find_first_of(",;|\t");
  if (first != std::string_view::npos) {
    return looks_numeric(trim(cell.substr(0, first))) ||
           looks_numeric(trim(cell.substr(cell.find_last_of(",;|\t") + 1)));
  }
  return looks_numeric(take_word(cell)) && looks_numeric(take_word(cell));
}

bool is_regular(const SampleRow& row, int width) {
  const auto is_miscut = [&](std::string_view cell) {
    const bool quoted = cell.data() != row.text.data() && *(cell.data() - 1) == '"';
    return !quoted && hides_numbers(cell);
  };
  return row.has_number && std::ssize(row.cells) == width && std::ranges::none_of(row.cells, is_miscut);
}

}  // namespace

std::vector<SampleRow> split_sample(std::string_view sample, char separator) {
  constexpr std::size_t enough_rows = 100;
  std::vector<SampleRow> rows;
  std::vector<std::string_view> cells;
  for (std::int64_t line = 0; !sample.empty() && rows.size() < enough_rows;) {
    if (is_comment(sample)) {
      take_line(sample);
      ++line;
      continue;
    }
    const std::int64_t first_line = line;
    const char* start = sample.data();
    try {
      take_record(sample, separator, cells, line);
    } catch (const LineError&) {
      break;  // The sample may end inside quotes. A real fault is reported when its record is parsed.
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    rows.push_back({cells, std::ranges::any_of(cells, looks_numeric), first_line, {start, sample.data()}});
  }
  return rows;
}

int usual_width(std::span<const SampleRow> rows) {
  std::map<int, int, std::greater<>> rows_by_width;  // the widest wins a tie
  for (const SampleRow& row : rows) {
    if (row.has_number) ++rows_by_width[static_cast<int>(row.cells.size())];
  }
  const auto usual = std::ranges::max_element(rows_by_width, {}, [](const auto& entry) { return entry.second; });
  return usual == rows_by_width.end() ? 0 : usual->first;
}

char detect_separator(std::string_view sample) {
  char best = ',';
  std::ptrdiff_t best_score = -1;
  // The rarer a character is in running text, the more it means: the earlier one wins a tie.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (separator != ',' && sample.find(separator) == std::string_view::npos) continue;
    const auto rows = split_sample(sample, separator);
    const int width = usual_width(rows);
    const auto is_cut = [&](const SampleRow& row) {
      return row.has_number && row.text.find(separator) != row.text.npos;
    };
    // Uncut, "1,2" would pass for one number with a decimal comma.
    if (separator != ',' && width < 2 && (separator != ';' || std::ranges::none_of(rows, is_cut))) continue;
    if (width == 0) continue;
    const auto score = std::ranges::count_if(rows, [&](const SampleRow& row) { return is_regular(row, width); });
    if (score > best_score) std::tie(best, best_score) = std::pair(separator, score);
  }
  return best;
}

NumberFormat detect_number_format(std::span<const SampleRow> rows, std::span<const int> columns, char separator) {
  int points = 0;
  int commas = 0;
  bool any_comma = false;
  std::optional<LineError> doubt;
  for (const SampleRow& row : rows) {
    for (const int column : columns) {
      if (column >= std::ssize(row.cells)) continue;
      const std::string_view cell = row.cells[column];
      const bool with_point = parse_number(cell, {'.', true}).has_value();
      const bool with_comma = parse_number(cell, {',', true}).has_value();
      points += with_point && !with_comma;
      commas += with_comma && !with_point;
      // Semicolons go with decimal commas, so among them it is 1.234 that is in doubt, and elsewhere 1,234.
      if (with_point && with_comma && !doubt && cell.find(separator == ';' ? '.' : ',') != std::string_view::npos) {
        doubt.emplace(
            row.line, column,
            fmt::format("the {} in {} may mark decimals or thousands; give --decimal comma or --decimal point",
                        separator == ';' ? "point" : "comma", excerpt(cell)));
      }
      any_comma = any_comma || (with_comma && cell.find(',') != std::string_view::npos);
    }
  }
  if (points + commas > 0) return {commas > points ? ',' : '.', true};
  if (doubt) throw LineError(*doubt);
  return {any_comma ? ',' : '.', false};
}

}  // namespace yoke::io
