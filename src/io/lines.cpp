#include "yoke/io/lines.hpp"

#include <fmt/core.h>

#include "io/limits.hpp"
#include "io/pieces.hpp"

namespace yoke {
namespace io {
namespace {

constexpr bool is_white_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Splits all of `piece` into views with `take`.
template <class Take>
Records split_piece(const Bytes& piece, const Take& take) {
  GrowingBytes rows;
  for (std::string_view text = piece.view; !text.empty();) new (rows.extend(sizeof(Text))) Text(take(text));
  const std::int64_t count = rows.size() / std::int64_t{sizeof(Text)};
  return records_of(rows.release(), count, piece);
}

class LinePass final : public Pass {
 public:
  Part begin(ByteSource& source) override {
    skip_byte_order_mark(source);
    return text_part(source, record_boundary(), [](const Bytes& piece) {
      const Records lines = split_piece(piece, take_line);
      return Parsed{lines, lines.count};
    });
  }
};

std::string_view take_passage(std::string_view& text) {
  constexpr std::size_t least_bytes = 4 << 10;
  const char* last =
      std::find_if(text.begin() + std::min(least_bytes, text.size()) - 1, text.end() - 1, is_white_space);
  const std::string_view passage(text.begin(), last + 1);
  text.remove_prefix(passage.size());
  return passage;
}

class PassagePass final : public Pass {
 public:
  Part begin(ByteSource& source) override {
    skip_byte_order_mark(source);
    const auto whole_words = [&source](std::string_view text) -> std::size_t {
      const std::size_t size = text.rend() - std::find_if(text.rbegin(), text.rend(), is_white_space);
      if (size > 0 || text.size() < max_record_bytes) return size;
      throw InputError(fmt::format("{}: the word {} is longer than the limit of {} MiB; is this file text?",
                                   source.name(), excerpt(text), max_record_bytes >> 20));
    };
    return text_part(source, whole_words, [](const Bytes& piece) { return Parsed{split_piece(piece, take_passage)}; });
  }
};

class UserLinePass final : public Pass {
 public:
  UserLinePass(Layout layout, detail::LineParser parse) : layout_(std::move(layout)), parse_(std::move(parse)) {}

  Part begin(ByteSource& source) override {
    skip_byte_order_mark(source);
    return text_part(source, record_boundary(), [this](const Bytes& piece) { return parse_lines(piece.view); });
  }

 private:
  Parsed parse_lines(std::string_view text) const {
    RecordBuffer records(layout_);
    std::int64_t line = 0;
    try {
      for (; !text.empty(); ++line) parse_(take_line(text), records);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      throw LineError(line, whole_line, error.what());
    }
    return {records.release(), line};
  }

  Layout layout_;
  detail::LineParser parse_;
};

}  // namespace
}  // namespace io

Dataset<Text> read_lines(const Engine& engine, const std::vector<std::string>& paths) {
  return engine.stream<Text>(io::passes<io::LinePass>(io::Input(paths)));
}

Dataset<Text> read_passages(const Engine& engine, const std::vector<std::string>& paths) {
  return engine.stream<Text>(io::passes<io::PassagePass>(io::Input(paths)));
}

StreamSource::Open detail::parsed_lines(const std::vector<std::string>& paths, const Layout& layout,
                                        const LineParser& parse) {
  return io::passes<io::UserLinePass>(io::Input(paths), layout, parse);
}

}  // namespace yoke
