#pragma once

// Text as a dataset.
//
// Like every reader, these take files, folders of parts, or "-" for standard input, plain or in gzip or zstd. A path
// that leads nowhere throws InputError at once; the content is read anew by each job, in parallel and in bounded
// memory. Standard input and pipes serve only one job, unless the dataset is cached.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yoke/engine.hpp"
#include "yoke/records.hpp"

namespace yoke {
namespace detail {

using LineParser = std::function<void(std::string_view line, RecordBuffer& records)>;
StreamSource::Open parsed_lines(const std::vector<std::string>& paths, const Layout& layout, const LineParser& parse);

}  // namespace detail

/// Each line, empty ones too, without its LF, CRLF or CR. A byte order mark is skipped; no other byte is changed.
Dataset<Text> read_lines(const Engine& engine, const std::vector<std::string>& paths);

/// The whole text in records of about 4 KB, each of which ends in ASCII white space or with its file. No word is ever
/// cut, and lines may be of any length. A byte order mark is skipped.
Dataset<Text> read_passages(const Engine& engine, const std::vector<std::string>& paths);

/// The records of a line format of your own. `parse(line, emit)` calls `emit(record)` any number of times, from many
/// threads at once. What a record's views point to is copied by `emit`. An exception from `parse` becomes an InputError
/// that names the file and the line.
template <class R, class Parse>
Dataset<R> read_lines_as(const Engine& engine, const std::vector<std::string>& paths, Parse parse) {
  const auto parse_into = [parse = std::move(parse)](std::string_view line, RecordBuffer& records) {
    auto emit = [&records](const R& record) { records.add(record); };
    parse(line, emit);
  };
  return engine.stream<R>(detail::parsed_lines(paths, Layout::of<R>(), parse_into));
}

}  // namespace yoke
