#include "io/csv.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "io/digits.hpp"
#include "io/plain_rows.hpp"
#include "io/skipped.hpp"

namespace yoke {
namespace io {
namespace {

class CsvParser {
 public:
  CsvParser(const CsvBinding& binding, const CsvLayout& layout, Bytes piece)
      : binding_(binding), layout_(layout), piece_(std::move(piece)) {
    // Texts are views of the piece. Where quotes may have to be undone, that happens in a copy of it.
    has_texts_ = std::ranges::count(binding.fields, CsvField::Kind::Text, &CsvField::kind) > 0;
    if (has_texts_ && piece_.view.find("\"\"") != std::string_view::npos) {
      const auto copy = std::make_shared<std::string>(piece_.view);
      piece_ = {*copy, copy};
      is_writable_ = true;
    }
  }

  Parsed parse(Skipped& skipped) && {
    const bool may_be_plain =
        layout_.separator != ' ' && !layout_.columns.empty() && std::ranges::max(layout_.columns) < layout_.width;
    PlainRows plain(layout_.separator);
    std::vector<std::string_view> plain_cells(may_be_plain ? layout_.width : 0);
    for (std::string_view text = piece_.view; !text.empty();) {
      line_ = lines_;
      const char* next = may_be_plain ? plain.split(text, plain_cells) : nullptr;
      if (next != nullptr && is_data(plain_cells)) {
        add_record(plain_cells);
        text = {next, text.end()};
        ++lines_;
      } else {
        take_any_row(text, skipped);
      }
    }
    return {records_of(records_.release(), count_, has_texts_ ? piece_ : Bytes{}), lines_};
  }

 private:
  /// A cell without its outer blanks and its quotes.
  [[gnu::always_inline]] static std::string_view bare(std::string_view cell) {
    const bool is_bare = !cell.empty() && cell.front() > '"' && cell.back() > ' ';
    return is_bare ? cell : unquote(trim(cell));
  }

  /// Whether a plain row is surely neither empty nor a header, and has no byte order mark.
  bool is_data(std::span<const std::string_view> cells) const {
    const std::size_t column = layout_.columns.front();
    const std::string_view cell = bare(cells[column]);
    return !cell.empty() && (column >= layout_.names.size() || cell != layout_.names[column]) &&
           !cells.front().starts_with(byte_order_mark.front());
  }

  [[gnu::noinline]] void take_any_row(std::string_view& text, Skipped& skipped) {
    const int written = take_row(text, layout_.separator, cells_, lines_, Quotes::Kept);
    if (cells_.empty()) {
      skipped.empty_rows.add(line_);
    } else if (written == 1 && layout_.width > 1 && is_comment(cells_[0])) {
      skipped.comments.add(line_);
    } else if (std::ranges::equal(cells_, layout_.names, {}, unquote)) {
      skipped.headers.add(line_);
    } else {
      check_width(line_, written, static_cast<int>(cells_.size()), layout_.required_cells, layout_.width);
      const int first = layout_.columns.front();
      if (binding_.needs_label && (first >= std::ssize(cells_) || unquote(cells_[first]).empty())) {
        throw missing_label(line_, first);
      }
      add_record(cells_);
    }
  }

  [[gnu::always_inline]] void add_record(std::span<const std::string_view> cells) {
    constexpr std::int64_t cleared_at_once = 64;
    if (count_ % cleared_at_once == 0) {
      std::memset(records_.extend(cleared_at_once * binding_.record_bytes), 0, cleared_at_once * binding_.record_bytes);
    }
    std::byte* record = records_.data() + count_++ * binding_.record_bytes;
    for (const int* column = layout_.columns.data(); const CsvField& field : binding_.fields) {
      const std::string_view cell = *column < std::ssize(cells) ? cells[*column] : piece_.view.substr(0, 0);
      std::byte* value = record + field.offset;
      const bool is_present = field.kind == CsvField::Kind::Text
                                  ? read_text(cell, value)
                                  : read_number(bare(cell), field, value) || read_other(cell, field, *column, value);
      if (field.present_offset) record[*field.present_offset] = std::byte{is_present};
      ++column;
    }
  }

  [[gnu::always_inline]] bool read_text(std::string_view cell, std::byte* value) const {
    std::string_view text = bare(cell);
    if (is_writable_ && text.size() < trim(cell).size() && text.find('"') != std::string_view::npos) {
      text = text.substr(0, unescape(text).copy(const_cast<char*>(text.data()), text.size()));
    }
    new (value) Text(text);
    return !text.empty();
  }

  /// For the plainest spellings. Knowing that the text goes on lets the quick scanners read a short cell.
  [[gnu::always_inline]] bool read_number(std::string_view cell, const CsvField& field, std::byte* value) const {
    if (cell.empty()) return false;
    if (double number = 0; field.kind == CsvField::Kind::Float) {
      if (scan_number(cell.data(), piece_.view.end(), layout_.numbers.decimal, number) != cell.end()) return false;
      if (field.bytes == sizeof number) return store_as<double>(number, value);
      return std::isfinite(static_cast<float>(number)) && store_as<float>(number, value);
    }
    std::int64_t number = 0;
    const bool is_integer = field.kind == CsvField::Kind::Signed || field.kind == CsvField::Kind::Unsigned;
    if (!is_integer || piece_.view.end() - cell.data() < digits_reach) return false;
    if (scan_digits(cell.data(), number) != cell.end()) return false;
    if (field.bytes == sizeof number) return store_as<std::int64_t>(number, value);
    return field.bytes == sizeof(int) && std::in_range<int>(number) && store_as<int>(number, value);
  }

  template <class T, class Number>
  static bool store_as(Number number, std::byte* value) {
    new (value) T(static_cast<T>(number));
    return true;
  }

  [[gnu::noinline]] bool read_other(std::string_view cell, const CsvField& field, int column, std::byte* value) const {
    cell = trim(bare(cell));
    if (read_value(cell, field, layout_.numbers, value)) return true;
    if (field.present_offset && is_absent(cell)) return false;
    throw LineError(line_, column, explain_value(cell, field, layout_.numbers));
  }

  const CsvBinding& binding_;
  const CsvLayout& layout_;
  Bytes piece_;
  bool has_texts_ = false;
  bool is_writable_ = false;
  GrowingBytes records_;
  std::int64_t count_ = 0;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
  std::int64_t lines_ = 0;
};

class CsvPass final : public Pass {
 public:
  CsvPass(CsvBinding binding, std::vector<std::string> notes)
      : binding_(std::move(binding)), notes_(std::move(notes)) {}

  Part begin(ByteSource& source) override {
    const auto found = detect_csv_layout(sample_text(source), source.name(), binding_, first_ ? &*first_ : nullptr);
    if (!first_) first_ = found;
    const auto layout = std::make_shared<const CsvLayout>(found.value_or(first_.value_or(CsvLayout{})));
    const Extent heading = found ? found->heading : Extent{};
    source.take(heading.bytes);
    const auto parse = [this, layout](const Bytes& piece) {
      Skipped skipped;
      Parsed parsed = CsvParser(binding_, *layout, piece).parse(skipped);
      parsed.commit = [this, skipped](const Place& place, Records&) { skipped_.add(skipped, place); };
      return parsed;
    };
    return text_part(source, record_boundary(layout->separator), parse, heading.lines);
  }

  void end() override {
    if (first_) std::ranges::copy(first_->notes, std::back_inserter(notes_));
    binding_.input.notes.set(skipped_.after(notes_));
  }

 private:
  CsvBinding binding_;
  std::vector<std::string> notes_;
  std::optional<CsvLayout> first_;
  SkippedNotes skipped_;
};

}  // namespace

StreamSource::Open csv_passes(const Input& input, const CsvBinding& binding, const std::vector<std::string>& notes) {
  return passes<CsvPass>(input, binding, notes);
}

}  // namespace io

StreamSource::Open detail::csv_records(const CsvInput& input, const std::vector<std::string>& columns,
                                       const std::vector<CsvField>& fields, std::int64_t record_bytes) {
  io::check_dialect(input.format, {}, input.decimal);
  if (columns.size() != fields.size()) {
    throw UsageError(fmt::format("read_csv was given {} for a struct of {}; name one column for each member",
                                 io::counted(std::ssize(columns), "column"),
                                 io::counted(std::ssize(fields), "member")));
  }
  return io::csv_passes(io::Input(input.paths), {input, columns, fields, record_bytes});
}

}  // namespace yoke
