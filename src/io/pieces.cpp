#include "io/pieces.hpp"

#include <fmt/core.h>

#include <array>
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
  auto cut = [&source, boundary = std::move(boundary), parse = std::move(parse)](std::size_t bytes) -> Cut {
    for (std::size_t window = bytes;; window = std::min(2 * window, max_record_bytes)) {
      const std::string_view text = source.peek(window);
      const bool is_last = text.size() < window;
      if (const std::size_t size = is_last ? text.size() : boundary(text); size > 0 || is_last) {
        return {[parse, piece = source.take(size)] { return parse(piece); }, is_last};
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
