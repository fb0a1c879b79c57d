#include <fmt/core.h>

#include "io/digits.hpp"
#include "io/edge_layout.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

/// Removes the banner's next word, which must be one of `choices`.
std::string take_choice(std::string_view& banner, std::initializer_list<std::string_view> choices,
                        std::string_view mend) {
  std::string word = lower_case(take_word(banner));
  if (std::ranges::find(choices, word) != choices.end()) return word;
  throw LineError(0, whole_line, fmt::format("a Matrix Market file with {} here is no graph; {}", excerpt(word), mend));
}

MatrixShape read_size(std::string_view text, std::int64_t line) {
  const auto take_count = [&] { return parse_integer<std::int64_t>(take_word(text)).value_or(-1); };
  const std::int64_t rows = take_count();
  const std::int64_t columns = take_count();
  const std::int64_t entries = take_count();
  if (rows < 0 || columns < 0 || entries < 0 || !trim(text).empty()) {
    throw LineError(line, whole_line, "the size is missing; write the rows, columns and entries, as in 3 3 2");
  }
  if (rows != columns) {
    throw LineError(
        line, whole_line,
        fmt::format("a matrix of {} x {} is not square, so it is no graph; give an adjacency matrix", rows, columns));
  }
  return {rows, entries};
}

}  // namespace

bool is_matrix_market(std::string_view sample) {
  std::string_view banner = take_line(sample);
  const std::string first = lower_case(take_word(banner));
  return first == "%%matrixmarket" || first == "%matrixmarket";
}

EdgeLayout read_matrix_heading(std::string_view sample, bool is_weighted) {
  if (!is_matrix_market(sample)) {
    throw LineError(0, whole_line, "%%MatrixMarket is missing; add the banner, or leave out --format");
  }
  std::string_view rest = sample;
  std::string_view banner = take_line(rest);
  take_word(banner);
  take_choice(banner, {"matrix"}, "give a matrix");
  take_choice(banner, {"coordinate"}, "save it as a sparse matrix, in coordinate format");
  const bool is_pattern = take_choice(banner, {"pattern", "integer", "unsigned-integer", "real", "double"},
                                      "save pattern, integer or real entries") == "pattern";
  const bool is_symmetric =
      take_choice(banner, {"general", "symmetric"}, "save it as general or symmetric") == "symmetric";

  std::string_view size;
  std::int64_t line = 0;
  for (; !rest.empty() && (size.empty() || is_edge_comment(size)); ++line) size = trim(take_line(rest));
  EdgeLayout layout{.heading = extent_of({sample.data(), rest.data()}), .matrix = read_size(size, line)};
  layout.matrix->is_symmetric = is_symmetric;
  if (is_weighted && is_pattern)
    layout.notes.emplace_back("a pattern matrix has no weights, so each edge has weight 1");
  if (is_weighted && !is_pattern) layout.weight = 2;
  return layout;
}

}  // namespace yoke::io
