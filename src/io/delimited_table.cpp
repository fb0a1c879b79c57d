#include "io/delimited_table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "io/dialect.hpp"

namespace yoke::io {
namespace {

/// Records that cannot be split hide the numbers below them, so such a fault is the one to report.
[[noreturn]] void refuse_without_numbers(const std::string& name, std::string_view sample, char separator) {
  std::string_view shown;
  std::vector<std::string_view> cells;
  try {
    std::int64_t line = 0;
    for (std::string_view rest = sample; !rest.empty() && line < 2;) {
      std::string_view record = rest;
      shown = take_line(record);
      take_record(rest, separator, cells, line);
    }
  } catch (const LineError& error) {
    throw error.in(name);
  }
  throw InputError(
      fmt::format("{} has no rows of numbers, only lines such as {}; write numbers without units or "
                  "symbols, and check --format",
                  name, excerpt(shown)));
}

using Sums = std::vector<double>;

void add_rows(std::span<const double> values, Sums& sums) {
  for (; !values.empty(); values = values.subspan(sums.size())) {
    for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += values[column];
  }
}

class TablePass final : public Pass {
 public:
  TablePass(TableLayout layout, RowConverter convert, std::int64_t record_bytes, Notes notes)
      : layout_(std::move(layout)),
        convert_(std::move(convert)),
        record_bytes_(record_bytes),
        notes_(std::move(notes)),
        sums_(layout_.table_columns) {}

  Part begin(ByteSource& source) override {
    sample_text(source);
    const bool has_heading = source.peek(layout_.heading.size()) == layout_.heading;
    if (has_heading) source.take(layout_.heading.size());
    return text_part(
        source, record_boundary(layout_.separator, is_comment),
        [this](const Bytes& piece) { return parse(piece.view); }, has_heading ? layout_.heading_lines : 0);
  }

  void end() override {
    std::vector<std::string> notes = skipped_.after(layout_.notes);
    totals_.report(notes);
    doubtful_totals_.report(notes);
    notes_.set(std::move(notes));
  }

 private:
  Parsed parse(std::string_view text) {
    const auto rows = std::make_shared<ParsedRows>(parse_rows(text, layout_));
    Parsed parsed{convert_(*rows), rows->lines};
    Sums sums(layout_.table_columns);
    if (rows->totals.empty()) {
      // Only a table with a column of something else can call a row a total.
      if (std::ssize(layout_.places) > layout_.table_columns) add_rows(values_of(*rows, 0, rows->rows), sums);
      rows->values.reset();
    }
    parsed.commit = [this, rows, sums](const Place& place, Records& records) {
      skipped_.add(rows->skipped, place);
      add_rows(sums, sums_);
      if (!rows->totals.empty()) remove_totals(*rows, place, records);
      rows_ += records.count;
    };
    return parsed;
  }

  std::span<const double> values_of(const ParsedRows& rows, std::int64_t first, std::int64_t last) const {
    return {rows.values.get() + first * layout_.table_columns, rows.values.get() + last * layout_.table_columns};
  }

  /// Removes the rows that are called totals and are the sums of all above them, to the digits that a spreadsheet
  /// shows.
  void remove_totals(const ParsedRows& rows, const Place& place, Records& records) {
    const auto agree = [](double sum, double total) { return std::abs(sum - total) <= 1e-3 * std::abs(total); };
    std::vector<std::int64_t> removed;
    std::int64_t summed = 0;
    for (const auto& [row, line] : rows.totals) {
      add_rows(values_of(rows, summed, row), sums_);
      const bool is_total = rows_ + row > 1 && std::ranges::equal(sums_, values_of(rows, row, row + 1), agree);
      if (!is_total && layout_.needs_label && rows.labels[row].empty()) {
        throw missing_label(line, layout_.label).in(place.file, place.line);
      }
      (is_total ? totals_ : doubtful_totals_).add({1, line}, place);
      if (is_total) removed.push_back(row);
      summed = is_total ? row + 1 : row;
    }
    add_rows(values_of(rows, summed, rows.rows), sums_);
    for (; !removed.empty(); removed.pop_back()) {
      auto* gap = const_cast<std::byte*>(records.rows.get()) + removed.back() * record_bytes_;
      std::memmove(gap, gap + record_bytes_, (--records.count - removed.back()) * record_bytes_);
    }
  }

  TableLayout layout_;
  RowConverter convert_;
  std::int64_t record_bytes_;
  Notes notes_;
  Sums sums_;
  std::int64_t rows_ = 0;
  SkippedNotes skipped_;
  RecordNote totals_{"skipped", "total"};
  RecordNote doubtful_totals_{"read as data what may be", "total"};
};

}  // namespace

TableLayout find_table_layout(const Input& files, const TableInput& input, const std::optional<LabelChoice>& label) {
  const std::optional<char> separator = separator_named(input.format);
  // An empty part, or one with only a header, shows no layout.
  for (std::size_t part = 0; part < files.parts(); ++part) {
    const auto source = files.inspect(part);
    const std::string sample(sample_text(*source));
    if (auto layout = detect_layout(sample, source->name(), input, separator, label)) return std::move(*layout);
    if (source->peek(sample.size() + 1).size() > sample.size())
      refuse_without_numbers(source->name(), sample, separator.value_or(','));
  }
  const auto source = files.inspect();
  if (sample_text(*source).empty()) throw holds_no_numbers(files.name());
  refuse_without_numbers(source->name(), sample_text(*source), separator.value_or(','));
}

StreamSource::Open table_passes(const Input& files, const TableLayout& layout, const RowConverter& convert,
                                std::int64_t record_bytes, const Notes& notes) {
  return passes<TablePass>(files, layout, convert, record_bytes, notes);
}

}  // namespace yoke::io
