#pragma once

#include "streams.hpp"

namespace yoke::test {

using Rows = Matrix<double>;

inline Table read_cached(const TableInput& input, const Engine& engine = host_engine()) {
  Table table = read_table(engine, input);
  std::visit([](auto& rows) { rows = rows.cache(); }, table.rows);
  return table;
}

/// Reads `content` as a file named "data".
inline Table read_content(std::string_view content, TableInput input = {}, std::size_t piece_bytes = io::piece_bytes,
                          const Engine& engine = host_engine()) {
  const TempDir folder;
  const PieceSize size(piece_bytes);
  input.paths = {folder.write("data", content)};
  return read_cached(input, engine);
}

template <class T = double>
Matrix<T> rows_of(const Table& table) {
  return std::get<Dataset<Dense<T>>>(table.rows).collect();
}

inline std::string notes_of(const Table& table) { return joined(table.notes.lines()); }

}  // namespace yoke::test
