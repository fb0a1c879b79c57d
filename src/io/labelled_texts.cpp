#include <fmt/core.h>

#include <array>
#include <map>

#include "io/columns.hpp"
#include "io/csv.hpp"
#include "io/digits.hpp"
#include "io/skipped.hpp"
#include "yoke/io/labelled.hpp"

namespace yoke {
namespace io {
namespace {

using Rows = std::span<const SampleRow>;
using Labels = LabelledInput::Labels;

constexpr auto label_words =
    std::to_array<std::string_view>({"label", "labels", "class", "category", "target", "sentiment", "topic"});
constexpr auto text_words = std::to_array<std::string_view>(
    {"text", "message", "body", "content", "review", "sentence", "comment", "tweet", "document", "sms"});

/// Where the labels and texts are, as far as the first lines tell.
struct TextLayout {
  char separator = '\t';
  /// Whether each line is a text, after its label and a tab if it has one.
  bool is_raw = true;
  bool has_header = false;
  /// The header's line and those above it, for raw lines.
  std::string heading = {};
  /// Choices of columns. The label's may be empty.
  std::string label = {};
  std::string text = {};
  std::vector<std::string> notes = {};
};

bool is_name(const std::string& choice) { return !choice.empty() && !parse_integer<int>(choice); }

/// The cell of `row` that has the chosen name, or else the earliest of `words`; `left_out` if there is none.
int column_called(const SampleRow& row, const std::string& choice, std::span<const std::string_view> words) {
  const std::string chosen = lower_case(choice);
  const std::array<std::string_view, 1> only{chosen};
  for (const std::string_view word : is_name(choice) ? std::span(only) : words) {
    const auto cell = std::ranges::find(row.cells, word, lower_case);
    if (cell != row.cells.end()) return static_cast<int>(cell - row.cells.begin());
  }
  return left_out;
}

int longest_column(Rows rows, int width, int other) {
  std::vector<std::int64_t> bytes(width);
  for (const SampleRow& row : rows) {
    for (int column = 0; column < width; ++column)
      bytes[column] += column == other ? -1 : std::ssize(cell_at(row, column));
  }
  return static_cast<int>(std::ranges::max_element(bytes) - bytes.begin());
}

/// Whether the first row alone has a label of its own, and no more than a word for a text, as "v1,v2" would.
bool is_odd_one_out(Rows rows, int label, int text) {
  std::map<std::string_view, int> counts;
  for (const SampleRow& row : rows) ++counts[cell_at(row, label)];
  const bool is_numeric = rows.size() > 1 && looks_numeric(cell_at(rows[1], label));
  return counts[cell_at(rows[0], label)] == 1 && !rows[0].has_number &&
         cell_at(rows[0], text).find(' ') == std::string_view::npos && (is_numeric || 4 * counts.size() <= rows.size());
}

/// Whether lines of one cell above `rows` are no examples: none is a label with an empty text, or an unlabelled text.
bool is_title(Rows above, Rows rows, Labels labels) {
  const auto is_example = [&](const SampleRow& row) {
    if (labels != Labels::Required && row.text.find('\t') == std::string_view::npos) return true;
    return looks_numeric(cell_at(row, 0)) ||
           std::ranges::count(rows, cell_at(row, 0), [](const SampleRow& other) { return cell_at(other, 0); }) > 0;
  };
  return !above.empty() && labels != Labels::None && std::ranges::none_of(above, is_example);
}

TextLayout detect_text_layout(std::string_view sample, const std::string& file, const LabelledInput& input) {
  const std::optional<char> named = separator_named(input.format);
  const bool is_chosen =
      named || !input.text_column.empty() || (!input.label_column.empty() && input.labels == Labels::Required);
  TextLayout layout;
  const bool is_lines = lower_case(input.format) == "text";
  if (!is_lines) layout.separator = named.value_or(detect_text_separator(sample).value_or(is_chosen ? ',' : '\t'));
  const std::vector<SampleRow> all = split_sample(sample, layout.separator, no_comments);
  const int usual = commonest_width(all);
  const auto first =
      std::ranges::find_if(all, [&](const SampleRow& row) { return std::ssize(row.cells) >= std::min(usual, 2); });
  if (first == all.end()) return layout;
  const Rows rows(first, all.end());
  const int width = std::max(usual, static_cast<int>(first->cells.size()));

  int label = column_called(*first, input.label_column, label_words);
  int text = column_called(*first, input.text_column, text_words);
  const bool has_names =
      input.header != false &&
      (text != left_out ||
       (label != left_out && (is_name(input.label_column) || !first->has_number) &&
        std::ranges::count(rows, first->cells[label], [&](const SampleRow& row) { return cell_at(row, label); }) == 1));
  // Without labels to go by, commas in plain lines look like columns.
  if (!has_names && !is_chosen && input.header != true && input.labels != Labels::Required &&
      layout.separator != '\t') {
    const auto is_labelled = [&](const SampleRow& row) {
      return std::ssize(row.cells) == usual &&
             (row.text.find(", ") == row.text.npos || row.text.find('"') != row.text.npos);
    };
    if (input.labels == Labels::None || !std::ranges::all_of(rows, is_labelled)) return {};
  }
  const std::vector<std::string> names(first->cells.begin(), first->cells.end());
  if (!has_names) label = text = left_out;
  const bool may_lack_label = input.labels != Labels::Required && is_name(input.label_column) && label == left_out;
  if (!input.label_column.empty() && !may_lack_label) label = choose_column(input.label_column, names, width, file);
  if (!input.text_column.empty()) text = choose_column(input.text_column, names, width, file);
  if (text == left_out)
    text = layout.separator == '\t' && usual == 2 && label != 1 && !named ? 1 : longest_column(rows, width, label);
  if (label == left_out && (input.labels == Labels::Required || (!has_names && !may_lack_label))) {
    label = text >= usual - 1 ? text - 1 : usual - 1;
  }
  if (label == text) throw chosen_twice(label);

  layout.has_header = input.header.value_or(has_names || (label != left_out && is_odd_one_out(rows, label, text)));
  if (layout.has_header && !has_names && !input.header) {
    layout.notes.push_back(fmt::format("read line {}, {}, as a header; give --no-header if it is data", first->line + 1,
                                       excerpt(first_line_of(*first))));
  }
  layout.is_raw =
      is_lines || (layout.separator == '\t' && !named && usual <= 2 && text == usual - 1 && label == usual - 2);
  if (layout.has_header) layout.heading = text_above(sample, rows.first(1));
  if (const Rows above(all.begin(), first);
      layout.is_raw && !layout.has_header && is_title(above, rows, input.labels)) {
    layout.heading = text_above(sample, above);
    layout.notes.push_back(fmt::format("skipped {} above the data as a title", excerpt(first_line_of(above.front()))));
  }
  const auto choice = [&](int column) {
    return has_names && is_name(names[column]) ? names[column] : std::to_string(column + 1);
  };
  layout.text = choice(text);
  if (label != left_out && input.labels != Labels::None) layout.label = choice(label);
  if (layout.label.empty() && input.labels == Labels::Required) layout.is_raw = true;
  if (width > 2 && !layout.is_raw) {
    layout.notes.push_back(
        fmt::format("read the texts from column {}{}", text + 1,
                    layout.label.empty() ? "" : fmt::format(" and the labels from column {}", label + 1)));
  }
  return layout;
}

class TextLinePass final : public Pass {
 public:
  TextLinePass(TextLayout layout, Labels labels, Notes notes)
      : layout_(std::move(layout)), labels_(labels), notes_(std::move(notes)) {}

  Part begin(ByteSource& source) override {
    sample_text(source);
    const Extent heading =
        source.peek(layout_.heading.size()) == layout_.heading ? extent_of(layout_.heading) : Extent{};
    source.take(heading.bytes);
    return text_part(
        source, record_boundary(), [this](const Bytes& piece) { return parse(piece); }, heading.lines);
  }

  void end() override { notes_.set(skipped_.after(layout_.notes)); }

 private:
  Parsed parse(const Bytes& piece) {
    GrowingBytes records;
    Skipped skipped;
    std::int64_t line = 0;
    for (std::string_view rest = piece.view; !rest.empty(); ++line) {
      const std::string_view text = take_line(rest);
      if (trim(text).empty()) {
        skipped.empty_rows.add(line);
      } else {
        new (records.extend(sizeof(LabelledText))) LabelledText(split(text, line));
      }
    }
    return {records_of(records.release(), line - skipped.empty_rows.count, piece), line,
            [this, skipped](const Place& place, Records&) { skipped_.add(skipped, place); }};
  }

  LabelledText split(std::string_view text, std::int64_t line) const {
    const std::size_t tab = labels_ == Labels::None ? std::string_view::npos : text.find('\t');
    if (tab == std::string_view::npos) {
      if (labels_ != Labels::Required) return {text.substr(0, 0), text};
      throw LineError(line, whole_line,
                      "there is no tab after a label; add one, or give --format tsv if quoted texts span lines");
    }
    const std::string_view label = unquote(trim(text.substr(0, tab)));
    if (label.empty() && labels_ == Labels::Required) throw missing_label(line, 0);
    return {label, text.substr(tab + 1)};
  }

  TextLayout layout_;
  Labels labels_;
  Notes notes_;
  SkippedNotes skipped_;
};

StreamSource::Open text_column_passes(const Input& files, const TextLayout& layout, Labels labels, const Notes& notes) {
  CsvBinding binding{{.paths = {}, .header = layout.has_header, .notes = notes},
                     {layout.label, layout.text},
                     detail::csv_fields<LabelledText>(),
                     sizeof(LabelledText),
                     labels == Labels::Required,
                     layout.separator};
  if (layout.label.empty()) {
    binding.columns.erase(binding.columns.begin());
    binding.fields.erase(binding.fields.begin());
  }
  return csv_passes(files, binding, layout.notes);
}

}  // namespace
}  // namespace io

LabelledTexts read_labelled_texts(const Engine& engine, const LabelledInput& input) {
  io::check_dialect(input.format, {"text"}, input.decimal);
  const io::Input files(input.paths);
  const auto source = files.inspect();
  const io::TextLayout layout = io::detect_text_layout(io::sample_text(*source), source->name(), input);
  const Notes notes;
  return {engine.stream<LabelledText>(layout.is_raw ? io::passes<io::TextLinePass>(files, layout, input.labels, notes)
                                                    : io::text_column_passes(files, layout, input.labels, notes)),
          notes};
}

}  // namespace yoke
