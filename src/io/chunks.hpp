#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "io/pieces.hpp"

namespace yoke::io {

/// Small enough that a chunk and what is parsed from it stay in a core's cache.
constexpr std::size_t default_chunk_bytes = 256 << 10;

struct Chunking {
  /// The separator of a format whose quoted cells may hold line ends; none if every line is a record.
  std::optional<char> separator;
  /// A chunk is longer only where one record is.
  std::size_t bytes = default_chunk_bytes;
  /// The number of the line at which the source stands.
  std::int64_t first_line = 1;
  /// Told the source's position after each chunk.
  std::function<void(std::int64_t)> progress;
};

struct ParsedChunk {
  std::int64_t lines = 0;
  /// Adds what was parsed to the result, given the number of the chunk's first line.
  std::function<void(std::int64_t)> commit;
};

/// Cuts the rest of `source` into chunks of whole records, parses them in parallel in the caller's arena, and commits
/// them one at a time in file order. Only a few chunks per thread are in memory at once. `parse` may throw LineError;
/// the first error in file order is the one thrown from here, as an InputError.
void parse_chunks(ByteSource& source, const Chunking& chunking,
                  const std::function<ParsedChunk(std::string_view)>& parse);

}  // namespace yoke::io
