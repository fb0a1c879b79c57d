#include "io/csv.hpp"

#include <fmt/core.h>

#include <cstring>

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
    for (std::string_view text = piece_.view; !text.empty();) {
      line_ = lines_;
      const int written = take_row(text, layout_.separator, cells_, lines_, Quotes::Kept);
      if (cells_.empty()) {
        skipped.empty_rows.add(line_);
      } else if (written == 1 && layout_.width > 1 && is_comment(cells_[0])) {
        skipped.comments.add(line_);
      } else if (std::ranges::equal(cells_, layout_.names, {}, unquote)) {
        skipped.headers.add(line_);
      } else {
        add_record(written);
      }
    }
    const std::int64_t count = records_.size() / binding_.record_bytes;
    return {records_of(records_.release(), count, has_texts_ ? piece_ : Bytes{}), lines_};
  }

 private:
  void add_record(int written) {
    check_width(line_, written, static_cast<int>(cells_.size()), layout_.required_cells, layout_.width);
    std::byte* record = records_.extend(binding_.record_bytes);
    std::memset(record, 0, binding_.record_bytes);
    for (std::size_t i = 0; i < binding_.fields.size(); ++i) {
      const CsvField& field = binding_.fields[i];
      const int column = layout_.columns[i];
      const std::string_view cell = column < std::ssize(cells_) ? cells_[column] : piece_.view.substr(0, 0);
      if (i == 0 && binding_.needs_label && unquote(cell).empty()) throw missing_label(line_, column);
      const bool is_present =
          field.kind == CsvField::Kind::Text ? read_text(cell, i, record) : read_other(cell, i, record);
      if (field.present_offset) record[*field.present_offset] = std::byte{is_present};
    }
  }

  bool read_text(std::string_view cell, std::size_t index, std::byte* record) const {
    std::string_view text = unquote(cell);
    if (is_writable_ && text.size() < cell.size() && text.find('"') != std::string_view::npos) {
      text = text.substr(0, unescape(text).copy(const_cast<char*>(text.data()), text.size()));
    }
    new (record + binding_.fields[index].offset) Text(text);
    return !text.empty();
  }

  bool read_other(std::string_view cell, std::size_t index, std::byte* record) const {
    const CsvField& field = binding_.fields[index];
    cell = trim(unquote(cell));
    // Knowing that the text goes on lets the quick scanner read a short cell.
    if (double number = 0; field.kind == CsvField::Kind::Float && field.bytes == sizeof number && !cell.empty() &&
                           scan_number(cell.data(), piece_.view.end(), layout_.numbers.decimal, number) == cell.end()) {
      std::memcpy(record + field.offset, &number, sizeof number);
      return true;
    }
    if (read_value(cell, field, layout_.numbers, record + field.offset)) return true;
    if (field.present_offset && is_absent(cell)) return false;
    throw LineError(line_, layout_.columns[index], explain_value(cell, field, layout_.numbers));
  }

  const CsvBinding& binding_;
  const CsvLayout& layout_;
  Bytes piece_;
  bool has_texts_ = false;
  bool is_writable_ = false;
  GrowingBytes records_;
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
