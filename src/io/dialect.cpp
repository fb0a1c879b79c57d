#include "io/dialect.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "io/records.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

bool is_regular(const SampleRow& row, int width) {
  if (!row.has_number || std::ssize(row.cells) != width) return false;
  for (int column = 0; column < width; ++column) {
    if (!is_quoted(row, column) && hides_numbers(row.cells[column])) return false;
  }
  return true;
}

int commonest_width(std::span<const SampleRow> rows, bool only_with_numbers) {
  std::map<int, int, std::greater<>> rows_by_width;  // the widest wins a tie
  for (const SampleRow& row : rows) {
    if (row.has_number || !only_with_numbers) ++rows_by_width[static_cast<int>(row.cells.size())];
  }
  const auto usual = std::ranges::max_element(rows_by_width, {}, [](const auto& entry) { return entry.second; });
  return usual == rows_by_width.end() ? 0 : usual->first;
}

}  // namespace

std::optional<char> separator_named(std::string_view format) {
  const std::string name = lower_case(format);
  if (name == "csv") return ',';
  if (name == "tsv") return '\t';
  if (name == "semicolon") return ';';
  if (name == "space") return ' ';
  return std::nullopt;
}

void check_dialect(std::string_view format, std::initializer_list<std::string_view> others,
                   std::optional<char> decimal) {
  if (decimal && decimal != '.' && decimal != ',') throw UsageError("the decimal mark is a point or a comma");
  if (format.empty() || separator_named(format) || std::ranges::count(others, lower_case(format)) > 0) return;
  throw UsageError(fmt::format("there is no format {}; use csv, tsv, semicolon, space{}{}", excerpt(format),
                               others.size() > 0 ? ", " : "", fmt::join(others, ", ")));
}

std::vector<SampleRow> split_sample(std::string_view sample, char separator, CommentTest comments) {
  constexpr std::size_t enough_rows = 100;
  std::vector<SampleRow> rows;
  std::vector<std::string_view> cells;
  for (std::int64_t line = 0; !sample.empty() && rows.size() < enough_rows;) {
    if (comments(sample)) {
      take_line(sample);
      ++line;
      continue;
    }
    const std::int64_t first_line = line;
    const char* start = sample.data();
    try {
      take_row(sample, separator, cells, line);
    } catch (const LineError&) {
      break;  // The sample may end inside quotes. A real fault is reported when its record is parsed.
    }
    if (cells.empty()) continue;
    rows.push_back({cells, std::ranges::any_of(cells, looks_numeric), first_line, {start, sample.data()}});
  }
  return rows;
}

int usual_width(std::span<const SampleRow> rows) { return commonest_width(rows, true); }
int commonest_width(std::span<const SampleRow> rows) { return commonest_width(rows, false); }

bool is_quoted(const SampleRow& row, int column) {
  const char* first = row.cells[column].data();
  return first != row.text.data() && first[-1] == '"';
}

bool hides_numbers(std::string_view cell) {
  if (looks_numeric(cell)) return false;
  const std::size_t first = cell.find_first_of(",;|\t");
  if (first != std::string_view::npos) {
    return looks_numeric(trim(cell.substr(0, first))) ||
           looks_numeric(trim(cell.substr(cell.find_last_of(",;|\t") + 1)));
  }
  return looks_numeric(take_word(cell)) && looks_numeric(take_word(cell));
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

std::optional<char> detect_text_separator(std::string_view sample) {
  std::optional<char> best;
  std::ptrdiff_t best_score = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto rows = split_sample(sample, separator, no_comments);
    const int width = commonest_width(rows);
    const auto is_cut = [&](const SampleRow& row) { return row.text.find(separator) != row.text.npos; };
    // Rows may end in empty cells, and tabs are too rare in text to be there by chance.
    const auto fits = [&](const SampleRow& row) {
      return is_cut(row) && (separator == '\t' || std::ssize(row.cells) <= std::max(width, 2));
    };
    const auto cut = std::ranges::count_if(rows, fits);
    if (2 * cut < std::ssize(rows) || cut == 0) continue;
    // An open quote ends a sample early, so shares are compared, and a title or two make no difference.
    const auto score = std::min<std::ptrdiff_t>(100 * cut / std::ssize(rows), 90);
    if (score > best_score) std::tie(best, best_score) = std::pair(separator, score);
  }
  return best;
}

NumberFormat choose_number_format(std::optional<char> decimal, std::span<const SampleRow> rows,
                                  std::span<const int> columns, char separator) {
  if (decimal) return {*decimal, true};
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
