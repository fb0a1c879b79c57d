#pragma once

#include <fmt/format.h>

#include "io/table_reader.hpp"
#include "streams.hpp"

namespace yoke::test {

using Rows = Matrix<double>;

/// Reads `content` as a file named "data".
inline Table read_content(std::string_view content, TableInput input = {},
                          std::size_t chunk = io::default_chunk_bytes) {
  const TempDir folder;
  const PieceSize size(chunk);
  input.paths = {folder.write("data", content)};
  return io::read_table(input, {}, chunk);
}

inline Rows rows_of(const Table& table) { return std::get<Rows>(table.values); }

inline std::string notes_of(const Table& table) { return fmt::to_string(fmt::join(table.notes, "\n")); }

}  // namespace yoke::test
