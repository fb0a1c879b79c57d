#pragma once

#include <array>
#include <span>
#include <string_view>

#include "numeric/marks.hpp"

namespace yoke::io {

/// Splits the rows that most delimited text consists of, from the places of its separators, quotes and line ends,
/// which are found many at a time. A plain row is one line with a known number of cells, and quotes only around a cell.
class PlainRows {
 public:
  /// `separator` is not ' '.
  explicit PlainRows(char separator) : separator_(separator) {}

  /// If `text` starts with a plain row, fills `cells` with their quotes and blanks, and returns the start of the next
  /// row; or else null. Each text is the end of the one before.
  const char* split(std::string_view text, std::span<std::string_view> cells) {
    while (next_ < count_ && window_ + marks_[next_] < text.data()) ++next_;
    // Enough for every cell to have quotes.
    if (count_ - next_ <= 3 * std::ssize(cells) && !is_last_window_ && is_worth_marking(text)) mark(text);

    const int* mark = marks_.data() + next_;
    const int* const last = marks_.data() + count_;
    const char* begin = text.data();
    for (std::string_view& cell : cells) {
      if (mark == last) return nullptr;
      const char* end = window_ + *mark++;
      if (*end == '"') [[unlikely]] {
        if (end != begin) return nullptr;
        while (mark != last && window_[*mark] == separator_) ++mark;
        if (last - mark < 2 || window_[*mark] != '"' || mark[1] != *mark + 1) return nullptr;
        end = window_ + mark[1];
        mark += 2;
      }
      cell = {begin, end};
      begin = end + 1;
      if (&cell == &cells.back() ? *end != '\n' && *end != '\r' : *end != separator_) return nullptr;
    }
    next_ = static_cast<int>(mark - marks_.data());
    return begin + int{begin[-1] == '\r' && begin != text.end() && *begin == '\n'};
  }

 private:
  static constexpr int window_bytes = 8192;

  /// Not if most of the window would be marked again.
  bool is_worth_marking(std::string_view text) const {
    return window_ == nullptr || text.data() - window_ >= window_bytes / 2;
  }

  void mark(std::string_view text) {
    window_ = text.data();
    is_last_window_ = text.size() <= window_bytes;
    count_ = find_cell_marks(text.substr(0, window_bytes), separator_, marks_.data());
    next_ = 0;
  }

  char separator_;
  const char* window_ = nullptr;
  bool is_last_window_ = false;
  std::array<int, window_bytes + detail::marks_overrun> marks_;
  int count_ = 0;
  int next_ = 0;
};

}  // namespace yoke::io
