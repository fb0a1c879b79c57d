#include "io/edge_layout.hpp"

#include <fmt/core.h>

#include <array>
#include <tuple>

#include "io/digits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

using Rows = std::span<const SampleRow>;
using Names = std::span<const std::string_view>;

/// How many rows may stand above the first edge.
constexpr std::ptrdiff_t most_heading_rows = 8;

constexpr auto source_words = std::to_array<std::string_view>(
    {"from", "source", "src", "origin", "start", "parent", "follower", "citing", "sender", "node1", "vertex1", "id1"});
constexpr auto target_words = std::to_array<std::string_view>({"to", "target", "dst", "dest", "destination", "tgt",
                                                               "trg", "end", "child", "followee", "followed", "cited",
                                                               "recipient", "receiver", "node2", "vertex2", "id2"});
constexpr auto weight_words = std::to_array<std::string_view>({"weight", "weights", "edgeweight", "wt", "w"});

/// Whether `name` is one of `words`, however it is dressed: "to", "ToNodeId", "target_url" or ":END_ID".
bool is_called(std::string_view name, Names words) {
  std::string bare = lower_case(name);
  std::erase_if(bare, [](char c) { return std::string_view("_-.: ").find(c) != std::string_view::npos; });
  for (const std::string_view suffix : {"id", "name", "node", "vertex", "url", "page", "user"}) {
    if (bare.ends_with(suffix)) bare.resize(bare.size() - suffix.size());
  }
  return std::ranges::find(words, bare) != words.end();
}

bool has_edge_names(const SampleRow& row, const EdgeInput& input) {
  const auto has = [&](const std::string& choice, Names words) {
    const bool by_name = !choice.empty() && !parse_integer<int>(choice);
    return std::ranges::any_of(row.cells, [&](std::string_view cell) {
      return by_name ? lower_case(cell) == lower_case(choice) : is_called(cell, words);
    });
  };
  return has(input.source_column, source_words) && has(input.target_column, target_words);
}

/// Whether an id shows that its row was cut in the wrong places.
bool is_miscut_id(std::string_view cell) {
  if (const std::size_t scheme = cell.find("://"); scheme != std::string_view::npos) {
    return cell.find_first_of(",;|") < scheme || cell.find_first_of(" \t") != std::string_view::npos;
  }
  return cell.ends_with(',') || cell.ends_with(';') || hides_numbers(cell);
}

bool has_numeric_ids(const SampleRow& row) {
  return row.cells.size() > 1 && looks_numeric(row.cells[0]) && looks_numeric(row.cells[1]);
}

/// How well a separator that cuts the sample into `rows` fits it; more is better.
std::tuple<bool, int, int> edge_fit(Rows rows, const EdgeInput& input) {
  const bool has_header = std::ranges::any_of(first_rows(rows, most_heading_rows),
                                              [&](const auto& row) { return has_edge_names(row, input); });
  // Titles are prose, which blanks always cut.
  const Rows top = rows.first(std::min(std::ssize(rows) / 2, most_heading_rows));
  rows = rows.subspan(std::ranges::find_if(top, has_numeric_ids) - top.begin());
  const int width = commonest_width(rows);
  int edges = 0;
  int regular = 0;
  for (const SampleRow& row : rows) {
    const auto is_miscut = [&](int column) { return !is_quoted(row, column) && is_miscut_id(row.cells[column]); };
    if (row.cells.size() < 2 || is_miscut(0) || is_miscut(1)) continue;
    ++edges;
    regular += std::ssize(row.cells) == width;
  }
  return {has_header, edges, regular};
}

char choose_edge_separator(std::string_view sample, const EdgeInput& input) {
  if (const std::optional<char> named = separator_named(input.format)) return *named;
  const auto fit = [&](char separator) { return edge_fit(split_sample(sample, separator, is_edge_comment), input); };
  const char best = std::ranges::max(std::string_view("\t;|, "), {}, fit);
  return get<1>(fit(best)) > 0 || get<0>(fit(best)) ? best : ' ';
}

/// Whether the cells of `rows[0]` could name columns: they are no ids further down, and unlike the ids there.
bool stands_apart(Rows rows) {
  const auto stem = [](std::string_view cell) { return cell.substr(0, cell.find_last_not_of("0123456789") + 1); };
  const auto is_name = [&](std::string_view cell) {
    return !stem(cell).empty() && std::ranges::count(rows[0].cells, stem(cell), stem) > 0;
  };
  return std::ranges::none_of(rows.subspan(1), [&](const SampleRow& row) {
    const bool repeats = row.cells == rows[0].cells || row.cells[0].starts_with(byte_order_mark);
    return !repeats && std::ranges::any_of(Names(row.cells).first(std::min<std::size_t>(2, row.cells.size())), is_name);
  });
}

/// Whether the first row has only words, where some column holds only numbers below it.
bool heads_numbers(Rows rows) {
  if (rows.size() < 2 || rows[0].has_number) return false;
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    const auto has_number = [&](const SampleRow& row) {
      return row.cells == rows[0].cells || (column < row.cells.size() && looks_numeric(row.cells[column]));
    };
    if (rows[1].has_number && !is_missing(rows[0].cells[column]) && std::ranges::all_of(rows, has_number)) return true;
  }
  return false;
}

/// How many rows at the top are prose: of one word, or of another width than the numeric edges below.
std::size_t count_titles(Rows rows, bool is_numeric) {
  const int width = commonest_width(rows);
  const auto is_title = [&](const SampleRow& row) {
    return !looks_numeric(row.cells[0]) && std::ssize(row.cells) != width && (is_numeric || row.cells.size() == 1);
  };
  const Rows top = first_rows(rows.first(rows.size() - 1), most_heading_rows);
  return std::ranges::find_if_not(top, is_title) - top.begin();
}

/// The first row with known names, unless an edge may stand above it.
std::optional<std::size_t> find_named_header(Rows rows, bool is_numeric, const EdgeInput& input) {
  const int width = commonest_width(rows);
  for (std::size_t i = 0; const SampleRow& row : first_rows(rows, most_heading_rows)) {
    if (has_edge_names(row, input) && (!input.source_column.empty() || stands_apart(rows.subspan(i)))) return i;
    const bool may_be_edge = std::ssize(row.cells) == width && !cell_at(row, 0).empty() && !cell_at(row, 1).empty();
    if (has_numeric_ids(row) || (may_be_edge && !is_numeric)) break;
    ++i;
  }
  return std::nullopt;
}

Heading find_edge_heading(Rows rows, const EdgeInput& input) {
  const bool is_numeric =
      std::ranges::all_of(rows.subspan(std::min(most_heading_rows, std::ssize(rows) - 1)), has_numeric_ids);
  const auto named = input.header == false ? std::nullopt : find_named_header(rows, is_numeric, input);
  const std::size_t titles = named.value_or(count_titles(rows, is_numeric));
  const SampleRow& first = rows[titles];
  const bool has_header =
      input.header.value_or(named || heads_numbers(rows.subspan(titles)) || is_pandas_header(first));

  Heading heading{has_header ? titles + 1 : titles};
  if (has_header) std::ranges::transform(first.cells, std::back_inserter(heading.names), unescape);
  if (titles > 0) heading.notes.push_back(titles_note(rows.first(titles)));
  if (!input.header && (has_header || !first.has_number)) {
    heading.notes.push_back(fmt::format(
        "read line {}, {}, as {}", first.line + 1, excerpt(first_line_of(first)),
        has_header ? "a header; give --no-header if it is an edge" : "an edge; give --header if it names the columns"));
  }
  return heading;
}

/// An id that has passed through a column of floats no longer matches its other mentions.
void note_float_ids(Rows data, EdgeLayout& layout) {
  for (const SampleRow& row : data) {
    for (const std::string_view id : {cell_at(row, layout.source), cell_at(row, layout.target)}) {
      if (!id.ends_with(".0") || !looks_numeric(id)) continue;
      layout.notes.push_back(fmt::format("ids keep their spelling, so {} in line {} is another vertex than {}",
                                         excerpt(id), row.line + 1, excerpt(id.substr(0, id.size() - 2))));
      return;
    }
  }
}

/// Gives each role the column that the user chose, or that the header calls so, or the first that is still free.
void choose_edge_columns(const EdgeInput& input, bool is_weighted, std::span<const std::string> names, int width,
                         const std::string& file, EdgeLayout& layout) {
  struct Role {
    const std::string& choice;
    Names words;
    int& column;
  };
  const std::array all{Role{input.source_column, source_words, layout.source},
                       Role{input.target_column, target_words, layout.target},
                       Role{input.weight_column, weight_words, layout.weight}};
  const auto roles = std::span(all).first(is_weighted ? 3 : 2);
  const auto is_free = [&](int column) {
    return std::ranges::none_of(roles, [&](const Role& role) { return role.column == column; });
  };
  for (const Role& role : roles) role.column = left_out;
  for (const Role& role : roles) {
    if (role.choice.empty()) continue;
    const int column = choose_column(role.choice, names, width, file);
    if (!is_free(column)) throw chosen_twice(column);
    role.column = column;
  }
  for (const Role& role : roles) {
    for (int column = 0; column < std::ssize(names) && role.column == left_out; ++column) {
      if (is_free(column) && is_called(names[column], role.words)) role.column = column;
    }
  }
  const bool has_index = names.size() > 2 && names[0].empty();
  for (const Role& role : roles) {
    for (int column = has_index ? 1 : 0; role.column == left_out; ++column) {
      if (is_free(column)) role.column = column;
    }
  }
}

}  // namespace

bool is_edge_comment(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  const bool is_encoded = text.size() > 3 && text[1] >= 'C' && text[1] <= 'F' && text[3] == '%';
  return text.starts_with('#') || (text.starts_with('%') && !is_encoded);
}

std::optional<EdgeLayout> detect_edge_layout(std::string_view sample, const std::string& file, const EdgeInput& input,
                                             bool is_weighted, const EdgeLayout* before) {
  EdgeLayout layout = before != nullptr ? *before : EdgeLayout{choose_edge_separator(sample, input)};
  const std::vector<SampleRow> rows = split_sample(sample, layout.separator, is_edge_comment);
  if (rows.empty()) return std::nullopt;

  // A later part may begin with any edge, so only a header with known names counts there.
  const auto is_known = [&](const SampleRow& row) {
    return before->names.empty() ? input.header != false && has_edge_names(row, input) && stands_apart(rows)
                                 : std::ranges::is_permutation(row.cells, before->names);
  };
  if (before != nullptr && (layout.matrix || std::ranges::none_of(first_rows(rows, most_heading_rows), is_known))) {
    layout.heading = {};
    return layout;
  }
  EdgeInput settled = input;
  if (before != nullptr && !before->names.empty()) {
    settled.header = true;
    if (!before->names[before->source].empty()) settled.source_column = before->names[before->source];
    if (before->target < std::ssize(before->names)) settled.target_column = before->names[before->target];
  }
  Heading heading = find_edge_heading(rows, settled);
  const Rows data = Rows(rows).subspan(heading.rows);
  layout.heading = extent_of(text_above(sample, Rows(rows).first(heading.rows)));
  layout.names = heading.names;
  layout.notes = std::move(heading.notes);

  const int width = std::max(commonest_width(data), static_cast<int>(heading.names.size()));
  if (heading.names.empty() && !(input.source_column + input.target_column + input.weight_column).empty()) {
    heading.names = names_in_comment({sample.data(), data[0].text.data()}, layout.separator, width);
  }
  choose_edge_columns(settled, is_weighted, heading.names, width, file, layout);
  note_float_ids(data, layout);
  if (!std::ranges::all_of(data, has_numeric_ids)) layout.named_width = width;
  if (is_weighted) layout.numbers = choose_number_format(input.decimal, data, {&layout.weight, 1}, layout.separator);
  return layout;
}

}  // namespace yoke::io
