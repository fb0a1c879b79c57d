#include "io/libsvm.hpp"

#include <fmt/core.h>

#include <charconv>
#include <span>
#include <utility>

#include "io/numbers.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

std::string_view without_comment(std::string_view line) { return line.substr(0, line.find('#')); }

std::optional<Feature> parse_feature(std::string_view word) {
  const char* end = word.data() + word.size();
  int index = 0;
  const auto [colon, error] = std::from_chars(word.data(), end, index);
  if (error != std::errc{} || index < 0 || colon == end || *colon != ':') return std::nullopt;
  const auto value = parse_number({colon + 1, end});
  return value ? std::optional(Feature{index, *value}) : std::nullopt;
}

bool is_query_id(std::string_view word) { return word.starts_with("qid:"); }

}  // namespace

std::optional<std::string_view> parse_libsvm_line(std::string_view line, std::int64_t line_number,
                                                  std::vector<Feature>& features) {
  line = without_comment(line);
  std::string_view word = take_word(line);
  if (word.empty()) return std::nullopt;
  const std::string_view label = word.find(':') == std::string_view::npos ? std::exchange(word, take_word(line)) : "";
  // A stray word must not pass for a row of zeros.
  if (word.empty() && !parse_number(label.substr(0, label.find(',')))) {
    throw LineError(line_number, 0,
                    fmt::format("{} has no features and is no numeric label; remove it", excerpt(label)));
  }

  const std::size_t first = features.size();
  for (int column = label.empty() ? 0 : 1; !word.empty(); word = take_word(line), ++column) {
    if (const auto feature = parse_feature(word)) {
      features.push_back(*feature);
    } else if (!is_query_id(word)) {
      throw LineError(line_number, column,
                      fmt::format("{} is not an index with a finite value; write it like 3:0.5", excerpt(word)));
    }
  }
  const auto row = std::span(features).subspan(first);
  if (!std::ranges::is_sorted(row, {}, &Feature::index)) std::ranges::sort(row, {}, &Feature::index);
  if (const auto twice = std::ranges::adjacent_find(row, {}, &Feature::index); twice != row.end()) {
    throw LineError(line_number, whole_line, fmt::format("index {} occurs twice; keep one", twice->index));
  }
  return label;
}

bool looks_like_libsvm(std::string_view sample, bool may_lack_labels) {
  constexpr int enough_lines = 10;
  int with_pairs = 0;
  int with_other_words = 0;
  while (!sample.empty() && with_pairs + with_other_words < enough_lines) {
    std::string_view line = without_comment(take_line(sample));
    const std::string_view label = take_word(line);
    std::string_view word = take_word(line);
    if (is_query_id(word)) word = take_word(line);
    if (word.empty()) {
      with_pairs += may_lack_labels && parse_feature(label);
      continue;
    }
    // A date and a time of day look much like a label and a pair.
    const bool is_date = label.find_first_of("-/", 1) != std::string_view::npos && !parse_number(label);
    const std::string_view next = take_word(line);
    const bool has_pairs =
        !is_date && parse_feature(word) && (next.empty() || next.find(':') != std::string_view::npos);
    ++(has_pairs ? with_pairs : with_other_words);
  }
  return with_pairs > 0 && with_pairs >= with_other_words;
}

}  // namespace yoke::io
