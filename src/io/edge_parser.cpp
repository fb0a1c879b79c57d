#include "io/edge_parser.hpp"

#include <fmt/core.h>

#include <forward_list>

#include "io/digits.hpp"

namespace yoke::io {
namespace {

template <class E>
class EdgeParser {
 public:
  EdgeParser(const EdgeLayout& layout, NameTable& names) : layout_(layout), names_(names) {}

  ParsedEdges parse(std::string_view text) && {
    const bool is_plain = layout_.source == 0 && layout_.target == 1 &&
                          (layout_.weight == 2 || layout_.weight == left_out) &&
                          layout_.numbers.decimal != layout_.separator;
    edges_.reserve(2 * std::ssize(text));
    while (!text.empty()) {
      if (is_plain && !is_weighted && names_met_.empty())
        text = {scan_short_edges(text.begin(), text.end()), text.end()};
      if (is_plain) text = {scan_plain_edges(text.begin(), text.end()), text.end()};
      if (!text.empty()) take_any_record(text);
    }
    const std::int64_t count = edges_.size() / std::int64_t{sizeof(E)};
    if (!names_met_.empty()) encode_names({reinterpret_cast<E*>(edges_.data()), static_cast<std::size_t>(count)});
    parsed_.edges = records_of(edges_.release(), count);
    return std::move(parsed_);
  }

 private:
  static constexpr bool is_weighted = weighted_edge<E>;

  /// The fastest path: reads lines of just two ids of up to 8 digits. It finds the ends of all that lie in 64 bytes at
  /// once, so that no line waits for the one before. Returns where it stopped.
  const char* scan_short_edges(const char* line, const char* end) {
    const char separator = layout_.separator;
    const char other_separator = separator == ' ' ? '\t' : separator;
    const auto is_short_id = [](const char* first, int size) {
      return size >= 1 && size <= 8 && (*first != '0' || size == 1);
    };
    std::int64_t lines = 0;
    for (int at = 1; at > 0 && end - line >= 64 + 8; line += at) {
      at = 0;
      for (std::uint64_t stops = non_digit_bits(line); (stops & (stops - 1)) != 0; ++lines) {
        const int middle = std::countr_zero(std::exchange(stops, stops & (stops - 1)));
        const int last = std::countr_zero(std::exchange(stops, stops & (stops - 1)));
        if ((line[middle] != separator && line[middle] != other_separator) || line[last] != '\n' ||
            !is_short_id(line + at, middle - at) || !is_short_id(line + middle + 1, last - middle - 1)) {
          break;
        }
        E edge{};
        edge.source = short_number(line + at, middle - at);
        edge.target = short_number(line + middle + 1, last - middle - 1);
        if (!is_vertex(edge.source) || !is_vertex(edge.target)) break;
        add(edge);
        at = last + 1;
      }
    }
    parsed_.lines += lines;
    parsed_.entries += lines;
    return line;
  }

  /// The fast path: reads lines that begin with two numeric ids, until one needs thought. Returns where that begins.
  const char* scan_plain_edges(const char* line, const char* end) {
    constexpr std::ptrdiff_t reach = 2 * digits_reach + short_decimal_reach;
    const char separator = layout_.separator;
    const char other_separator = separator == ' ' ? '\t' : separator;
    const auto separates = [=](char c) { return c == separator || c == other_separator; };
    const auto scan_id = [](const char* first, std::int64_t& id) {
      const char* last = scan_digits<19>(first, id);
      return (*first == '0' && last != first + 1) || id < 0 ? nullptr : last;
    };
    std::int64_t lines = 0;
    for (E edge{}; end - line >= reach; ++lines) {
      const char* next = scan_id(line, edge.source);
      if (next == nullptr || !separates(*next)) break;
      next = scan_id(next + 1, edge.target);
      if (next == nullptr || !is_vertex(edge.source) || !is_vertex(edge.target)) break;
      if constexpr (is_weighted) {
        edge.weight = 1;
        if (layout_.weight != left_out) {
          next = separates(*next) ? scan_number(next + 1, end, layout_.numbers.decimal, edge.weight) : nullptr;
          if (next == nullptr || next == end || edge.weight < 0) break;
        }
      }
      if (*next == '\n') {
        line = next + 1;
      } else {
        if (separates(*next)) next = find_any(next, end, '\n', '\r', '"');
        if (next == end || !is_line_end(*next)) break;
        line = skip_line_end(next, end);
      }
      add(edge);
    }
    parsed_.lines += lines;
    parsed_.entries += lines;
    return line;
  }

  void take_any_record(std::string_view& text) {
    line_ = parsed_.lines;
    if (is_edge_comment(text)) {
      refuse_if_edge(trim(take_line(text)));
      ++parsed_.lines;
      return parsed_.skipped.comments.add(line_);
    }
    if (layout_.is_by_lines()) {
      std::string_view line = take_line(text);
      take_row(line, layout_.separator, cells_, parsed_.lines);
    } else {
      take_row(text, layout_.separator, cells_, parsed_.lines);
    }
    if (cells_.empty()) return parsed_.skipped.empty_rows.add(line_);
    if (std::ranges::equal(cells_, layout_.names)) return parsed_.skipped.headers.add(line_);

    refuse_if_id_is_cut();
    E edge{};
    edge.source = read_id(layout_.source);
    edge.target = read_id(layout_.target);
    if constexpr (is_weighted) edge.weight = layout_.weight == left_out ? 1 : read_weight();
    add(edge);
    ++parsed_.entries;
  }

  bool is_vertex(std::int64_t id) const { return !layout_.matrix || (id >= 1 && id <= layout_.matrix->size); }

  [[gnu::always_inline]] void add(E edge) {
    new (edges_.extend(sizeof(E))) E(edge);
    if (layout_.matrix && layout_.matrix->is_symmetric && edge.source != edge.target) {
      std::swap(edge.source, edge.target);
      new (edges_.extend(sizeof(E))) E(edge);
    }
  }

  /// Among ids that are words, "#python #code" is as likely an edge as a comment.
  void refuse_if_edge(std::string_view comment) const {
    if (layout_.named_width == 0 || comment.size() < 2 || is_blank(comment[1]) || comment[1] == comment[0]) return;
    const auto rows = split_sample(comment, layout_.separator, no_comments);
    if (rows.empty() || std::ssize(rows[0].cells) != layout_.named_width) return;
    throw LineError(
        line_, 0,
        fmt::format("this may be a comment or an edge; put the id in quotes, or a space after the {}", comment[0]));
  }

  /// A separator inside an id looks like one more column.
  void refuse_if_id_is_cut() const {
    if (layout_.named_width == 0 || std::ssize(cells_) <= layout_.named_width) return;
    if (layout_.names.empty() && cell(layout_.source).find("://") == std::string_view::npos) return;
    throw LineError(line_, whole_line,
                    fmt::format("{} where other rows have {}; put an id that holds the separator in quotes",
                                counted(std::ssize(cells_), "cell"), layout_.named_width));
  }

  std::string_view cell(int column) const { return column < std::ssize(cells_) ? cells_[column] : std::string_view{}; }

  std::int64_t read_id(int column) {
    const std::string_view id = cell(column);
    if (id.empty()) {
      throw LineError(line_, column,
                      "an id is missing; an edge needs a source and a target, so mend the row or check --format");
    }
    const std::int64_t number = parse_integer<std::int64_t>(id).value_or(-1);
    if (!is_vertex(number)) {
      throw LineError(
          line_, column,
          fmt::format("{} is no index from 1 to {}; correct it or the size line", excerpt(id), layout_.matrix->size));
    }
    if (layout_.matrix || (number >= 0 && (id.size() == 1 || id[0] > '0'))) return number;
    names_met_.push_back(id.find('"') == std::string_view::npos ? id : unescaped_.emplace_front(unescape(id)));
    return -std::ssize(names_met_);
  }

  /// Until now, a name's code has been its place among those that this piece met.
  void encode_names(std::span<E> edges) {
    const std::vector<std::int64_t> numbers = names_.numbers_of(names_met_);
    for (E& edge : edges) {
      for (std::int64_t* id : {&edge.source, &edge.target}) *id = *id < 0 ? -1 - numbers[-1 - *id] : *id;
    }
  }

  double read_weight() const {
    const std::string_view text = cell(layout_.weight);
    const std::optional<double> weight = parse_number(text, layout_.numbers);
    if (weight && *weight >= 0) return *weight;
    if (text.empty())
      throw LineError(line_, layout_.weight, "the weight is missing; fill it in, or leave out --weighted");
    throw LineError(line_, layout_.weight,
                    fmt::format("the weight {} is {}; correct it, or leave out --weighted", excerpt(text),
                                weight ? "negative" : "not a finite number"));
  }

  const EdgeLayout& layout_;
  NameTable& names_;
  GrowingBytes edges_;
  ParsedEdges parsed_;
  std::vector<std::string_view> cells_;
  std::vector<std::string_view> names_met_;
  std::forward_list<std::string> unescaped_;
  std::int64_t line_ = 0;
};

}  // namespace

template <class E>
ParsedEdges parse_edges(std::string_view text, const EdgeLayout& layout, NameTable& names) {
  return EdgeParser<E>(layout, names).parse(text);
}

template ParsedEdges parse_edges<Edge>(std::string_view, const EdgeLayout&, NameTable&);
template ParsedEdges parse_edges<WeightedEdge>(std::string_view, const EdgeLayout&, NameTable&);

}  // namespace yoke::io
