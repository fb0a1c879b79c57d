#include "io/pieces.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <array>
#include <deque>
#include <exception>

#include "io/limits.hpp"

namespace yoke::io {
namespace {

class PieceStream final : public Stream {
 public:
  PieceStream(Input input, std::unique_ptr<Pass> pass) : input_(std::move(input)), pass_(std::move(pass)) {}

  Parse next() override {
    if (part_index_ == input_.parts()) return {};
    try {
      return cut();
    } catch (const LineError& error) {
      part_index_ = input_.parts();
      return [place = place_, error] { return failure(place, error); };
    }
  }

 private:
  /// A fault waits for its turn, since only then is its line known.
  static Finish failure(const std::shared_ptr<Place>& place, const LineError& error) {
    return [place, error]() -> Piece { throw error.in(place->file, place->line); };
  }

  Parse cut() {
    if (!source_) {
      source_ = input_.open(part_index_);
      place_ = std::make_shared<Place>(Place{source_->name()});
      part_ = pass_->begin(*source_);
      place_->line += part_.lines_skipped;
    }
    Cut cut = part_.cut(input_.piece_bytes());
    const std::int64_t done = bytes_behind_ + source_->position();
    if (cut.ends_part) {
      part_ = {};
      source_.reset();
      bytes_behind_ = done;
      ++part_index_;
    }
    const bool is_last = part_index_ == input_.parts();
    return [this, parse = std::move(cut.parse), place = place_, done, is_last]() -> Finish {
      try {
        return [this, parsed = parse(), place, done, is_last] { return finish(parsed, *place, done, is_last); };
      } catch (const LineError& error) {
        return failure(place, error);
      }
    };
  }

  Piece finish(const Parsed& parsed, Place& place, std::int64_t done, bool is_last) {
    Piece piece{parsed.records, done, input_.bytes()};
    if (parsed.commit) parsed.commit(place, piece.records);
    place.line += parsed.lines;
    if (is_last) pass_->end();
    return piece;
  }

  Input input_;
  std::unique_ptr<Pass> pass_;
  std::size_t part_index_ = 0;
  std::int64_t bytes_behind_ = 0;
  std::shared_ptr<ByteSource> source_;
  std::shared_ptr<Place> place_;
  Part part_;
};

/// The sizes of the next few pieces of a mapped file. Finding a boundary may read a whole piece, which one thread
/// cannot do for many parsers. So they are found together, each as if the piece before it ended at its last line end.
std::deque<std::size_t> sizes_ahead(ByteSource& source, const Boundary& boundary, std::size_t bytes) {
  constexpr int most_pieces = 16;
  const bool is_in_arena = tbb::this_task_arena::current_thread_index() != tbb::task_arena::not_initialized;
  if (!source.is_mapped() || !is_in_arena) return {};
  std::vector<std::string_view> windows;
  std::string_view text = source.peek(bytes * std::min(tbb::this_task_arena::max_concurrency(), most_pieces));
  for (std::size_t guess = 1; guess > 0 && text.size() >= bytes; text.remove_prefix(guess)) {
    guess = whole_records(windows.emplace_back(text.substr(0, bytes)), std::nullopt);
  }
  std::deque<std::size_t> sizes(windows.size());
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, windows.size(), [&](std::size_t i) { sizes[i] = boundary(windows[i]); });
  });
  std::size_t sound = 0;
  for (const char* start = source.peek(0).data();
       sound < sizes.size() && windows[sound].data() == start && sizes[sound] > 0;) {
    start += sizes[sound++];
  }
  sizes.resize(sound);
  return sizes;
}

int count_content_lines(std::string_view text, int enough) {
  int count = 0;
  while (count < enough && !text.empty()) {
    const std::string_view line = take_line(text);
    count += line.find_first_not_of(" \t,;") != std::string_view::npos && !is_comment(line) && !line.starts_with('%');
  }
  return count;
}

}  // namespace

std::unique_ptr<Stream> open_stream(const Input& input, std::unique_ptr<Pass> pass) {
  return std::make_unique<PieceStream>(input, std::move(pass));
}

Boundary record_boundary(std::optional<char> separator, CommentTest comments) {
  return [=](std::string_view text) { return whole_records(text, separator, comments); };
}

Part text_part(ByteSource& source, Boundary boundary, std::function<Parsed(const Bytes&)> parse,
               std::int64_t lines_skipped) {
  auto cut = [&source, boundary = std::move(boundary), parse = std::move(parse),
              ahead = std::deque<std::size_t>()](std::size_t bytes) mutable {
    auto take = [&](std::size_t size, bool is_last) {
      return Cut{[parse, piece = source.take(size)] { return parse(piece); }, is_last};
    };
    if (ahead.empty()) ahead = sizes_ahead(source, boundary, bytes);
    if (!ahead.empty()) {
      const std::size_t size = ahead.front();
      ahead.pop_front();
      return take(size, false);
    }
    for (std::size_t window = bytes;; window = std::min(2 * window, max_record_bytes)) {
      const std::string_view text = source.peek(window);
      const bool is_last = text.size() < window;
      if (const std::size_t size = is_last ? text.size() : boundary(text); size > 0 || is_last) {
        return take(size, is_last);
      }
      if (window >= max_record_bytes) throw record_too_long();
    }
  };
  return {std::move(cut), lines_skipped};
}

Records records_of(std::shared_ptr<const void> rows, std::int64_t count, const Bytes& pool) {
  const auto* first = static_cast<const std::byte*>(rows.get());
  const auto both =
      std::make_shared<std::array<std::shared_ptr<const void>, 2>>(std::array{std::move(rows), pool.owner});
  return {{both, first}, count, std::as_bytes(std::span(pool.view))};
}

void skip_byte_order_mark(ByteSource& source) {
  if (source.peek(byte_order_mark.size()) == byte_order_mark) source.take(byte_order_mark.size());
}

std::string_view sample_text(ByteSource& source) {
  constexpr int enough_lines = 16;
  skip_byte_order_mark(source);
  for (std::size_t window = 64 << 10;; window *= 2) {
    std::string_view text = source.peek(window);
    if (text.find('\0') != std::string_view::npos) {
      throw InputError(
          fmt::format("{} is not plain text (a workbook? UTF-16?); save it as CSV in UTF-8", source.name()));
    }
    if (text.size() < window) return text;
    text = text.substr(0, whole_records(text, std::nullopt));
    if (window >= max_record_bytes && text.empty()) throw record_too_long().in(source.name());
    if (window >= max_record_bytes || count_content_lines(text, enough_lines) == enough_lines) return text;
  }
}

LineError record_too_long() {
  return {0, whole_line,
          fmt::format("a record is longer than the limit of {} MiB; look for a quote left open or missing line ends",
                      max_record_bytes >> 20)};
}

}  // namespace yoke::io
