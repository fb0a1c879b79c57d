#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "io/input.hpp"
#include "support/files.hpp"
#include "yoke/engine.hpp"

namespace yoke::test {

using Strings = std::vector<std::string>;

inline const Engine& host_engine() {
  static const Engine engine({.device = "host"});
  return engine;
}

/// Sets the size of the pieces of the inputs that are named while it lives.
class PieceSize {
 public:
  explicit PieceSize(std::size_t bytes) : before_(io::piece_bytes.exchange(bytes)) {}
  PieceSize(const PieceSize&) = delete;
  PieceSize& operator=(const PieceSize&) = delete;
  ~PieceSize() { io::piece_bytes = before_; }

 private:
  std::size_t before_;
};

/// Makes standard input a pipe that holds a short text.
class PipedInput {
 public:
  explicit PipedInput(std::string_view text) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    REQUIRE(write(ends[1], text.data(), text.size()) == std::ssize(text));
    dup2(ends[0], STDIN_FILENO);
    for (const int end : ends) close(end);
  }
  PipedInput(const PipedInput&) = delete;
  PipedInput& operator=(const PipedInput&) = delete;
  ~PipedInput() {
    dup2(before_, STDIN_FILENO);
    close(before_);
  }

 private:
  int before_ = dup(STDIN_FILENO);
};

/// What `show` makes of each record, in one serial pass. Every view must lie in its piece's pool.
template <class R, class Show>
auto drain(const Dataset<R>& dataset, const Show& show) {
  std::vector<std::decay_t<std::invoke_result_t<Show, const R&>>> shown;
  bool is_pooled = true;
  const std::unique_ptr<Stream> stream = dataset.source()->open();
  while (const Stream::Parse parse = stream->next()) {
    const Records records = parse()().records;
    for (const R& record : records.as<R>()) {
      ir::for_each_view(record, [&](const auto& view) {
        const auto bytes = std::as_bytes(std::span(view.data(), view.size()));
        is_pooled =
            is_pooled && (bytes.empty() || (bytes.data() >= records.pool.data() &&
                                            bytes.data() + bytes.size() <= records.pool.data() + records.pool.size()));
      });
      shown.push_back(show(record));
    }
  }
  CHECK(is_pooled);
  return shown;
}

inline std::string string_of(Text text) { return {text.begin(), text.end()}; }

inline std::string joined(const Strings& lines) { return fmt::to_string(fmt::join(lines, "\n")); }

}  // namespace yoke::test
