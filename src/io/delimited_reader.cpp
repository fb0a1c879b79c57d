#include <fmt/core.h>

#include <cmath>

#include "io/growing_buffer.hpp"
#include "io/records.hpp"
#include "io/row_parser.hpp"
#include "io/table_reader.hpp"

namespace yoke::io {
namespace {

/// A note on records of one kind, over all parts.
class TableNote {
 public:
  TableNote(std::string_view action, std::string_view kind) : action_(action), kind_(kind) {}

  void add(Occurrences found, const std::string& file, std::int64_t first_line) {
    if (count_ == 0 && found.count > 0) first_ = fmt::format("line {} of {}", first_line + found.first_line, file);
    count_ += found.count;
  }

  /// Takes back the record that was added last.
  void remove_last() { --count_; }

  void report(std::vector<std::string>& notes) const {
    if (count_ == 0) return;
    notes.push_back(
        fmt::format("{} {}{} at {}", action_, counted(count_, kind_), count_ > 1 ? ", the first" : "", first_));
  }

 private:
  std::string_view action_;
  std::string_view kind_;
  std::int64_t count_ = 0;
  std::string first_;
};

/// Whether the last row is the sum of those above it, to the digits that a spreadsheet shows.
bool ends_in_sums(const Matrix<double>& values) {
  const std::int64_t last = values.rows() - 1;
  std::vector<double> sums(values.columns());
  for (std::int64_t row = 0; row < last; ++row) {
    for (int column = 0; column < values.columns(); ++column) sums[column] += values[row][column];
  }
  const auto agree = [](double sum, double total) { return std::abs(sum - total) <= 1e-3 * std::abs(total); };
  return last > 1 && std::ranges::equal(sums, values.values().last(sums.size()), agree);
}

class DelimitedReader final : public TableReader {
 public:
  DelimitedReader(const TableInput& input, std::optional<char> separator) : input_(input), separator_(separator) {}

  void read(ByteSource& part, Chunking chunking) override {
    const std::string_view sample = sample_text(part);
    if (!layout_) layout_ = detect_layout(sample, part.name(), input_, separator_);
    if (!layout_) return hold_back(part, sample);
    for (const auto& [name, text] : std::exchange(held_back_, {})) {
      try {
        if (text != layout_->heading) commit(parse_rows(text, *layout_), name, 1);
      } catch (const LineError& error) {
        throw error.in(name);
      }
    }

    chunking.separator = layout_->separator;
    if (part.peek(layout_->heading.size()) == layout_->heading) {
      part.take(layout_->heading.size());
      chunking.first_line += layout_->heading_lines;
    }
    parse_chunks(part, chunking, [&](std::string_view text) {
      const ParsedRows parsed = parse_rows(text, *layout_);
      return ParsedChunk{parsed.lines, [this, &part, parsed](std::int64_t line) { commit(parsed, part.name(), line); }};
    });
  }

  Table finish() override {
    if (!layout_) {
      if (!held_back_.empty()) refuse_without_numbers(held_back_[0].first, held_back_[0].second);
      return {};
    }
    const std::shared_ptr<std::byte> storage = values_.release();
    if (rows_ > 0 && rows_to_last_total_ == rows_ && ends_in_sums({rows_, layout_->table_columns, storage})) {
      --rows_;
      totals_.remove_last();
      layout_->notes.emplace_back("skipped the last row, a total of the rows above it");
    }
    for (const TableNote& note : {comments_, empty_rows_, headers_, totals_}) note.report(layout_->notes);
    return {Matrix<double>(rows_, layout_->table_columns, storage), layout_->names, layout_->notes};
  }

 private:
  /// An empty part, or one with only a header, shows no layout. It waits for a part that does.
  void hold_back(ByteSource& part, std::string_view sample) {
    std::string text(sample);
    if (part.peek(text.size() + 1).size() > text.size()) refuse_without_numbers(part.name(), text);
    if (!text.empty()) held_back_.emplace_back(part.name(), std::move(text));
  }

  /// Records that cannot be split hide the numbers below them, so such a fault is the one to report.
  [[noreturn]] void refuse_without_numbers(const std::string& name, std::string_view sample) const {
    std::string_view shown;
    std::vector<std::string_view> cells;
    try {
      std::int64_t line = 0;
      for (std::string_view rest = sample; !rest.empty() && line < 2;) {
        std::string_view record = rest;
        shown = take_line(record);
        take_record(rest, separator_.value_or(','), cells, line);
      }
    } catch (const LineError& error) {
      throw error.in(name);
    }
    throw InputError(
        fmt::format("{} has no rows of numbers, only lines such as {}; write numbers without units or "
                    "symbols, and check --format",
                    name, excerpt(shown)));
  }

  void commit(const ParsedRows& parsed, const std::string& file, std::int64_t first_line) {
    values_.append(std::as_bytes(std::span(parsed.values.get(), parsed.rows * layout_->table_columns)));
    if (parsed.totals.count > 0) rows_to_last_total_ = rows_ + parsed.rows_to_last_total;
    rows_ += parsed.rows;
    comments_.add(parsed.comments, file, first_line);
    empty_rows_.add(parsed.empty_rows, file, first_line);
    headers_.add(parsed.headers, file, first_line);
    totals_.add(parsed.totals, file, first_line);
  }

  const TableInput& input_;
  std::optional<char> separator_;
  std::optional<TableLayout> layout_;
  std::vector<std::pair<std::string, std::string>> held_back_;  // name and text
  GrowingBuffer values_;
  std::int64_t rows_ = 0;
  std::int64_t rows_to_last_total_ = 0;
  TableNote comments_{"skipped", "comment"};
  TableNote empty_rows_{"skipped", "empty row"};
  TableNote headers_{"skipped", "repeated header"};
  TableNote totals_{"read as data what may be", "total"};
};

}  // namespace

std::unique_ptr<TableReader> delimited_reader(const TableInput& input, std::optional<char> separator) {
  return std::make_unique<DelimitedReader>(input, separator);
}

}  // namespace yoke::io
