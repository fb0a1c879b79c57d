#include "yoke/io/table.hpp"

#include <fmt/core.h>

#include "io/input.hpp"
#include "io/libsvm.hpp"
#include "io/npy.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"

namespace yoke {
namespace io {
namespace {

std::unique_ptr<TableReader> reader_by_name(const TableInput& input) {
  const std::string format = lower_case(input.format);
  if (format == "csv") return delimited_reader(input, ',');
  if (format == "tsv") return delimited_reader(input, '\t');
  if (format == "semicolon") return delimited_reader(input, ';');
  if (format == "space") return delimited_reader(input, ' ');
  if (format == "npy") return npy_reader(input);
  if (format == "libsvm") return libsvm_reader(input);
  throw UsageError(
      fmt::format("there is no format {}; use csv, tsv, semicolon, space, npy or libsvm", excerpt(input.format)));
}

std::unique_ptr<TableReader> reader_by_content(const TableInput& input, ByteSource& part) {
  if (part.peek(npy_magic.size()) == npy_magic) return npy_reader(input);
  if (looks_like_libsvm(sample_text(part))) return libsvm_reader(input);
  return delimited_reader(input, std::nullopt);
}

}  // namespace

Table read_table(const TableInput& input, const std::function<void(std::int64_t, std::int64_t)>& progress,
                 std::size_t chunk_bytes) {
  if (input.decimal && input.decimal != '.' && input.decimal != ',') {
    throw UsageError("the decimal mark is a point or a comma");
  }
  std::unique_ptr<TableReader> reader = input.format.empty() ? nullptr : reader_by_name(input);
  const Input list(input.paths);
  std::int64_t done = 0;
  Chunking chunking;
  chunking.bytes = chunk_bytes;
  if (progress) chunking.progress = [&](std::int64_t position) { progress(done + position, list.bytes()); };

  for (std::size_t i = 0; i < list.parts(); ++i) {
    const auto opened = list.open(i);
    ByteSource& part = *opened;
    if (!part.peek(1).empty()) {
      if (!reader) reader = reader_by_content(input, part);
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
