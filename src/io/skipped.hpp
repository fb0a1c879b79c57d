#pragma once

// Counts the records that are no data, for the notes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/pieces.hpp"

namespace yoke::io {

/// Records of one kind in one piece.
struct Occurrences {
  std::int64_t count = 0;
  std::int64_t first_line = 0;

  void add(std::int64_t line) {
    if (count++ == 0) first_line = line;
  }
};

/// A note on records of one kind, over all parts.
class RecordNote {
 public:
  RecordNote(std::string_view action, std::string_view kind) : action_(action), kind_(kind) {}

  void add(Occurrences found, const Place& place);
  void report(std::vector<std::string>& notes) const;

 private:
  std::string_view action_;
  std::string_view kind_;
  std::int64_t count_ = 0;
  std::string first_;
};

struct Skipped {
  Occurrences comments;
  Occurrences empty_rows;
  Occurrences headers;
};

class SkippedNotes {
 public:
  void add(const Skipped& skipped, const Place& place);
  /// `notes`, and then these.
  std::vector<std::string> after(std::vector<std::string> notes) const;

 private:
  RecordNote comments_{"skipped", "comment"};
  RecordNote empty_rows_{"skipped", "empty row"};
  RecordNote headers_{"skipped", "repeated header"};
};

}  // namespace yoke::io
