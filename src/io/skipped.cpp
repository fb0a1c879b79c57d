#include "io/skipped.hpp"

#include <fmt/core.h>

namespace yoke::io {

void RecordNote::add(Occurrences found, const Place& place) {
  if (count_ == 0 && found.count > 0) first_ = fmt::format("line {} of {}", place.line + found.first_line, place.file);
  count_ += found.count;
}

void RecordNote::report(std::vector<std::string>& notes) const {
  if (count_ == 0) return;
  notes.push_back(
      fmt::format("{} {}{} at {}", action_, counted(count_, kind_), count_ > 1 ? ", the first" : "", first_));
}

void SkippedNotes::add(const Skipped& skipped, const Place& place) {
  comments_.add(skipped.comments, place);
  empty_rows_.add(skipped.empty_rows, place);
  headers_.add(skipped.headers, place);
}

std::vector<std::string> SkippedNotes::after(std::vector<std::string> notes) const {
  for (const RecordNote* note : {&comments_, &empty_rows_, &headers_}) note->report(notes);
  return notes;
}

}  // namespace yoke::io
