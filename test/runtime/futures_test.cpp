// Jobs that run together, are cancelled, or wait for their input.

#include <thread>

#include "runtime/histogram.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke::test {
namespace {

using namespace std::chrono_literals;

/// Pieces of one record each, numbered from 0. `read(piece)` says whether there is one.
Dataset<std::int64_t> pieces(const Engine& engine, const std::function<bool(std::int64_t)>& read) {
  struct Pieces final : Stream {
    std::function<bool(std::int64_t)> read;
    std::int64_t count = 0;

    Parse next() override {
      if (!read(count)) return {};
      const auto number = std::make_shared<std::int64_t>(count++);
      const Piece piece{{{number, reinterpret_cast<const std::byte*>(number.get())}, 1}};
      return [=] { return [=] { return Piece(piece); }; };
    }
  };
  return engine.stream<std::int64_t>([=] {
    auto stream = std::make_unique<Pieces>();
    stream->read = read;
    return stream;
  });
}

bool comes_true(const std::function<bool()>& test) {
  for (const Stopwatch watch; watch.seconds() < 30; std::this_thread::sleep_for(100us)) {
    if (test()) return true;
  }
  return false;
}

TEST_CASE("a future gives its work's result or error", "[futures]") {
  const Engine engine({.device = "host"});
  auto counts = engine.submit([&] { return histogram(engine); });
  auto failure = engine.submit([&] { engine.range(-1); });
  CHECK(counts.is_ready(30s));
  CHECK(counts.get() == expected_histogram());
  CHECK_THROWS_AS(failure.get(), UsageError);
}

TEST_CASE("short jobs end beside an endless one, which can be cancelled", "[futures]") {
  Backend backend = GENERATE(from_range(backends()));
  backend.options.threads = GENERATE(0, 1);
  std::atomic<bool> has_begun = false;
  backend.options.on_progress = [&](const Progress&) { has_begun = true; };
  const Engine engine(backend.options);
  const bool is_streamed = GENERATE(false, true);
  const auto endless = is_streamed ? pieces(engine, [](auto) { return true; }) : engine.range(std::int64_t{1} << 50);
  auto long_one = engine.submit([&] { return histogram(endless); });
  CHECK(comes_true([&] { return has_begun.load(); }));
  for (int job = 0; job < 3; ++job)
    CHECK(engine.submit([&] { return histogram(engine); }).get() == expected_histogram());
  CHECK_FALSE(long_one.is_ready());
  long_one.cancel();
  CHECK_THROWS_AS(long_one.get(), Cancelled);
  CHECK(histogram(engine) == expected_histogram());
  require_ran_on(backend, engine);
}

TEST_CASE("a cancelled job changes no state and no counter", "[futures]") {
  const Engine engine({.device = "host"});
  const State<int> state(100'000);
  const Counter counter;
  std::atomic<bool> is_midway = false;
  std::atomic<bool> is_cancelled = false;
  auto change = [&](HostContext auto /*ctx*/, std::int64_t x, int* own, std::int64_t* count) {
    ++*own;
    ++*count;
    if (x == 50'000) is_midway = true;
    return x != 50'000 || comes_true([&] { return is_cancelled.load(); });
  };
  auto future = engine.submit([&] { engine.range(100'000).transform(change, state, counter); });
  CHECK(comes_true([&] { return is_midway.load(); }));
  future.cancel();
  is_cancelled = true;
  CHECK_THROWS_AS(future.get(), Cancelled);
  CHECK(counter.value() == 0);
  CHECK(std::ranges::count(state.values(), 0) == 100'000);
}

TEST_CASE("slow reads run ahead while the only thread computes", "[futures]") {
  const Engine engine({.device = "host", .threads = 1});
  std::atomic<bool> is_computing = false;
  std::atomic<int> overlaps = 0;
  const auto slow = pieces(engine, [&](std::int64_t piece) {
    std::this_thread::sleep_for(2ms);
    overlaps += is_computing ? 1 : 0;
    return piece < 30;
  });
  auto compute = [&](HostContext auto ctx, std::int64_t piece) {
    is_computing = true;
    std::this_thread::sleep_for(5ms);
    is_computing = false;
    ctx.emit(piece);
  };
  CHECK(slow.map(compute).reduce(sum<std::int64_t>) == 435);
  CHECK(overlaps > 10);
}

}  // namespace
}  // namespace yoke::test
