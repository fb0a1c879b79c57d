#include "io/chunks.hpp"

#include <fmt/core.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <exception>

#include "io/limits.hpp"
#include "io/records.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

/// A chunk on its way through the pipeline. An error travels with it, so that errors surface in file order.
struct Chunk {
  Bytes text;
  std::int64_t position = 0;
  bool is_last = true;
  ParsedChunk parsed;
  std::exception_ptr error;
};

Chunk cut_chunk(ByteSource& source, const Chunking& chunking) {
  Chunk chunk;
  try {
    for (std::size_t window = chunking.bytes;; window = std::min(2 * window, max_record_bytes)) {
      const std::string_view text = source.peek(window);
      const bool is_last = text.size() < window;
      if (const std::size_t size = is_last ? text.size() : whole_records(text, chunking.separator);
          size > 0 || is_last) {
        chunk.text = source.take(size);
        chunk.position = source.position();
        chunk.is_last = is_last;
        break;
      }
      if (window >= max_record_bytes) throw record_too_long();
    }
  } catch (...) {
    chunk.error = std::current_exception();
  }
  return chunk;
}

}  // namespace

void parse_chunks(ByteSource& source, const Chunking& chunking,
                  const std::function<ParsedChunk(std::string_view)>& parse) {
  const auto parse_chunk = [&](Chunk chunk) {
    try {
      if (!chunk.error) chunk.parsed = parse(chunk.text.view);
    } catch (...) {
      chunk.error = std::current_exception();
    }
    chunk.text = {};
    return chunk;
  };
  std::int64_t line = chunking.first_line;
  const auto commit = [&](const Chunk& chunk) {
    try {
      if (chunk.error) std::rethrow_exception(chunk.error);
    } catch (const LineError& error) {
      throw error.in(source.name(), line);
    }
    chunk.parsed.commit(line);
    line += chunk.parsed.lines;
    if (chunking.progress) chunking.progress(chunk.position);
  };

  // A file of one chunk never wakes the thread pool.
  const Chunk first = parse_chunk(cut_chunk(source, chunking));
  commit(first);
  bool ended = first.is_last;
  if (ended) return;

  const auto cut = [&](tbb::flow_control& control) {
    if (ended) {
      control.stop();
      return Chunk{};
    }
    Chunk chunk = cut_chunk(source, chunking);
    ended = chunk.is_last;
    return chunk;
  };
  tbb::parallel_pipeline(4 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                         tbb::make_filter<void, Chunk>(tbb::filter_mode::serial_in_order, cut) &
                             tbb::make_filter<Chunk, Chunk>(tbb::filter_mode::parallel, parse_chunk) &
                             tbb::make_filter<Chunk, void>(tbb::filter_mode::serial_in_order, commit));
}

}  // namespace yoke::io
