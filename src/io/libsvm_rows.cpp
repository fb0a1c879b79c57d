#include "io/libsvm_rows.hpp"

#include <limits>

#include "io/digits.hpp"
#include "io/libsvm.hpp"
#include "io/numbers.hpp"
#include "io/pieces.hpp"

namespace yoke::io {
namespace {

/// Reads lines into a row that is valid until the next.
class LibsvmParser {
 public:
  /// Removes a line from `text`. Returns nothing for a blank line or a comment.
  std::optional<LabelledRow> take(std::string_view& text, std::int64_t line) {
    const char* label_end = find_any(text.begin(), text.end(), ' ', '\t', '\n', '\r', ':', '#');
    const char* line_end = find_any(label_end, text.end(), '\n', '\r');
    make_room((line_end - text.begin()) / 3);
    std::optional<std::string_view> label = std::string_view(text.begin(), label_end);
    // Scanning reads a little past a number.
    const bool has_reach = text.end() - line_end >= short_decimal_reach;
    int count =
        has_reach && !label->empty() && is_blank(*label_end) ? scan_plain_pairs(label_end, line_end, text.end()) : 0;
    if (count == 0) {
      features_.clear();
      label = parse_libsvm_line({text.begin(), line_end}, line, features_);
      for (const auto [index, value] : features_) {
        indices_[count] = index;
        values_[count++] = value;
      }
    }
    text = {skip_line_end(line_end, text.end()), text.end()};
    if (!label) return std::nullopt;
    return LabelledRow{*label, {{indices_.data(), count}, {values_.data(), count}}};
  }

 private:
  void make_room(std::size_t pairs) {
    if (pairs <= indices_.size()) return;
    indices_.resize(pairs);
    values_.resize(pairs);
  }

  /// The fast path, for pairs in rising order with one blank before each. Returns how many there are, or 0 to leave the
  /// line to `parse_libsvm_line`.
  int scan_plain_pairs(const char* next, const char* line_end, const char* end) {
    int count = 0;
    for (std::int64_t previous = -1; line_end - next > 1; ++count) {
      std::int64_t index = 0;
      next = is_blank(*next) ? scan_digits(next + 1, index) : nullptr;
      if (next == nullptr || *next != ':' || index <= previous || index > std::numeric_limits<int>::max()) return 0;
      double value = next[1] - '0';
      next = is_digit(next[1]) && next[2] == ' ' ? next + 2 : scan_number(next + 1, end, '.', value);
      if (next == nullptr) return 0;
      indices_[count] = static_cast<int>(previous = index);
      values_[count] = value;
    }
    return next == line_end || is_blank(*next) ? count : 0;
  }

  std::vector<int> indices_;
  std::vector<double> values_;
  std::vector<Feature> features_;
};

class LibsvmPass final : public Pass {
 public:
  explicit LibsvmPass(RowCheck check) : check_(std::move(check)) {}

  Part begin(ByteSource& source) override {
    sample_text(source);
    return text_part(source, record_boundary(), [this](const Bytes& piece) { return parse(piece.view); });
  }

 private:
  Parsed parse(std::string_view text) const {
    RecordBuffer rows(layout_);
    rows.reserve(0, 2 * std::ssize(text));
    LibsvmParser parser;
    std::int64_t line = 0;
    for (; !text.empty(); ++line) {
      if (const std::optional<LabelledRow> row = parser.take(text, line)) {
        check_(*row, line);
        rows.add(*row);
      }
    }
    return {rows.release(), line};
  }

  Layout layout_ = Layout::of<LabelledRow>();
  RowCheck check_;
};

}  // namespace

StreamSource::Open libsvm_passes(const Input& files, const RowCheck& check) { return passes<LibsvmPass>(files, check); }

}  // namespace yoke::io
