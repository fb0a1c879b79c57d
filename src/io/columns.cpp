#include "io/columns.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>
#include <set>

#include "io/digits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

struct Range {
  int first;
  int last;
};

std::optional<Range> find_name(std::string_view choice, std::span<const std::string> names, const std::string& file) {
  const bool exact = std::ranges::find(names, choice) != names.end();
  const std::string lower = lower_case(choice);
  std::optional<Range> found;
  for (int number = 1; const std::string& name : names) {
    if (exact ? name == choice : lower_case(name) == lower) {
      if (found) {
        throw InputError(fmt::format("{} has {} as column {} and as column {}; choose by number", file, excerpt(choice),
                                     found->first, number));
      }
      found = Range{number, number};
    }
    ++number;
  }
  return found;
}

std::optional<Range> parse_range(std::string_view choice, int width) {
  const std::size_t dash = choice.find('-');
  const auto first = parse_integer<int>(choice.substr(0, dash));
  if (!first) return std::nullopt;
  auto last = first;
  if (dash != std::string_view::npos) {
    last = dash + 1 == choice.size() ? std::max(*first, width) : parse_integer<int>(choice.substr(dash + 1));
  }
  return last ? std::optional(Range{*first, *last}) : std::nullopt;
}

std::string describe(std::span<const std::string> names) {
  constexpr std::size_t most_shown = 20;
  if (names.empty()) return "it has no header, so choose by number";
  std::vector<std::string> shown;
  std::ranges::transform(names.first(std::min(names.size(), most_shown)), std::back_inserter(shown), excerpt);
  return fmt::format("it has {}{}", fmt::join(shown, ", "), names.size() > most_shown ? ", ..." : "");
}

Range resolve(std::string_view choice, std::span<const std::string> names, int width, const std::string& file) {
  // A number is a position first: pandas names its columns 0, 1, 2.
  auto range = parse_range(choice, width);
  if (range && range->first >= 1 && range->first <= range->last && range->last <= width) return *range;
  if (const auto named = find_name(choice, names, file)) return *named;
  if (!range) throw InputError(fmt::format("{} has no column {}; {}", file, excerpt(choice), describe(names)));
  if (range->first < 1 || range->last < range->first) {
    throw UsageError(fmt::format("{} is no choice of columns; they count from 1, as in 2-5", excerpt(choice)));
  }
  throw InputError(fmt::format("{} has {}, so there is no column {}", file, counted(width, "column"), range->last));
}

}  // namespace

std::vector<int> choose_columns(std::span<const std::string> choices, std::span<const std::string> names, int width,
                                const std::string& file) {
  std::vector<int> chosen;
  if (choices.empty()) {
    chosen.resize(width);
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  std::set<int> seen;
  for (const std::string& choice : choices) {
    const auto [first, last] = resolve(trim(choice), names, width, file);
    for (int number = first; number <= last; ++number) {
      if (!seen.insert(number).second) throw chosen_twice(number - 1);
      chosen.push_back(number - 1);
    }
  }
  return chosen;
}

int choose_column(std::string_view choice, std::span<const std::string> names, int width, const std::string& file) {
  const auto [first, last] = resolve(trim(choice), names, width, file);
  if (first != last) throw UsageError(fmt::format("{} is several columns; choose one", excerpt(choice)));
  return first - 1;
}

UsageError chosen_twice(int column) { return UsageError{fmt::format("column {} is chosen twice", column + 1)}; }

std::vector<int> places_of(std::span<const int> chosen, int width) {
  std::vector<int> places(width, left_out);
  for (int place = 0; const int column : chosen) places[column] = place++;
  return places;
}

std::string column_ranges(std::span<const int> columns) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < columns.size(); first = ++last) {
    while (last + 1 < columns.size() && columns[last + 1] == columns[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(columns[first] + 1)
                                   : fmt::format("{}-{}", columns[first] + 1, columns[last] + 1));
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

}  // namespace yoke::io
