#pragma once

#include <memory>
#include <optional>

#include "io/byte_source.hpp"
#include "io/chunks.hpp"
#include "yoke/io/table.hpp"

namespace yoke::io {

/// Builds one table from the parts of an input, all in one format.
class TableReader {
 public:
  TableReader() = default;
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;
  virtual ~TableReader() = default;

  /// Appends the rows of one part. `chunking` brings the chunk size and the progress callback.
  virtual void read(ByteSource& part, Chunking chunking) = 0;

  /// Called once, after the last part. The table may have no rows.
  virtual Table finish() = 0;
};

// `input` must outlive its reader.
std::unique_ptr<TableReader> libsvm_reader(const TableInput& input);
std::unique_ptr<TableReader> npy_reader(const TableInput& input);

/// `yoke::read_table` with a choice of chunk size, on which the result never depends.
Table read_table(const TableInput& input, const std::function<void(std::int64_t, std::int64_t)>& progress,
                 std::size_t chunk_bytes);

}  // namespace yoke::io
