#include "yoke/io/table.hpp"

#include <fmt/core.h>

#include "io/delimited_table.hpp"
#include "io/libsvm.hpp"
#include "io/npy.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"

namespace yoke {
namespace io {
namespace {

Table read_delimited(const Input& files, const TableInput& input,
                     const std::function<void(std::int64_t, std::int64_t)>& progress) {
  const TableLayout layout = find_table_layout(files, input);
  const std::int64_t row_bytes = layout.table_columns * std::int64_t{sizeof(double)};
  const Notes notes;
  const auto convert = [](const ParsedRows& parsed) { return records_of(parsed.values, parsed.rows); };
  const auto stream = table_passes(files, layout, convert, row_bytes, notes)();
  GrowingBytes values;
  while (const Stream::Parse parse = stream->next()) {
    const Stream::Piece piece = parse()();
    std::copy_n(piece.records.rows.get(), piece.records.count * row_bytes,
                values.extend(piece.records.count * row_bytes));
    if (progress) progress(piece.done, piece.total);
  }
  const std::int64_t rows = values.size() / row_bytes;
  return {Matrix<double>(rows, layout.table_columns, values.release()), layout.names, notes.lines()};
}

/// Null for delimited text.
std::unique_ptr<TableReader> reader_for(const TableInput& input, ByteSource& part) {
  const std::string format = lower_case(input.format);
  if (format.empty() ? part.peek(npy_magic.size()) == npy_magic : format == "npy") return npy_reader(input);
  if (format.empty() ? looks_like_libsvm(sample_text(part)) : format == "libsvm") return libsvm_reader(input);
  return nullptr;
}

}  // namespace

Table read_table(const TableInput& input, const std::function<void(std::int64_t, std::int64_t)>& progress,
                 std::size_t chunk_bytes) {
  check_dialect(input.format, {"npy", "libsvm"}, input.decimal);
  const Input list(input.paths);
  const std::unique_ptr<TableReader> reader = reader_for(input, *list.inspect());
  if (!reader) return read_delimited(list, input, progress);
  std::int64_t done = 0;
  Chunking chunking;
  chunking.bytes = chunk_bytes;
  if (progress) chunking.progress = [&](std::int64_t position) { progress(done + position, list.bytes()); };

  for (std::size_t i = 0; i < list.parts(); ++i) {
    const auto opened = list.open(i);
    ByteSource& part = *opened;
    if (!part.peek(1).empty()) {
      reader->read(part, chunking);
    }
    done += part.position();
  }
  Table table = reader ? reader->finish() : Table{};
  if (std::visit([](const auto& matrix) { return matrix.values().empty(); }, table.values)) {
    throw InputError(fmt::format("{} holds no numbers", input.paths[0] == "-" ? "standard input" : input.paths[0]));
  }
  return table;
}

}  // namespace io

Table read_table(const TableInput& input, const std::function<void(std::int64_t, std::int64_t)>& progress) {
  return io::read_table(input, progress, io::default_chunk_bytes);
}

}  // namespace yoke
