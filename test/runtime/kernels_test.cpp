// When kernels are built, how they are kept, and how a wrong one is caught.

#include <fmt/core.h>

#include <map>

#include "runtime/histogram.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;

/// Each cached kernel and when it was written.
std::map<fs::path, fs::file_time_type> entries(const std::string& cache) {
  std::map<fs::path, fs::file_time_type> files;
  for (const auto& file : fs::directory_iterator(cache + "/kernels")) files[file] = file.last_write_time();
  return files;
}

void run_with_cache(const std::string& cache) {
  Backend backend = cpu_shape();
  backend.options.cache_dir = cache;
  const Engine engine(backend.options);
  REQUIRE(histogram(engine) == expected_histogram());
  require_ran_on(backend, engine);
}

TEST_CASE("a broadcast changes without a new kernel", "[kernels]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  const Engine engine(backend.options);
  auto count_below = [](auto ctx, auto x, auto limit, auto weights) {
    if (x < limit) ctx.emit(0, weights[weights.size() - 1]);
  };
  std::vector<int> weights;
  for (int limit = 1; limit < 12; ++limit) {
    weights.push_back(limit);
    CHECK(
        engine.range(100).map(count_below, broadcast(limit), broadcast(weights)).reduce_to_index(limit, sum<int>)[0] ==
        limit * limit);
  }
  CHECK(engine.kernels().size() == 1);
  require_ran_on(backend, engine);
}

TEST_CASE("a captured value never goes stale, and a notice names the mend if it keeps changing", "[kernels]") {
  const Engine engine(cpu_shape(1).options);
  int step = 0;
  auto add = [&step](auto, auto x) { return x + step; };
  for (step = 0; step < 8; ++step) {
    CHECK(notices(engine) == "");
    CHECK(engine.range(1).transform(add).collect()[0] == step);
  }
  CHECK(engine.kernels().size() == 8);
  CHECK_THAT(notices(engine), ContainsSubstring("yoke::broadcast"));
  CHECK(records_on(engine, "host") == 0);
}

TEST_CASE("a captured table never goes stale", "[kernels]") {
  const Engine engine(cpu_shape().options);
  std::vector table{1, 2};
  auto look_up = [&table](auto ctx, auto x) { return ctx.array(table)[x]; };
  CHECK(engine.range(2).transform(look_up).collect() == table);
  table[1] = 5;
  CHECK(engine.range(2).transform(look_up).collect() == table);
  require_ran_on(cpu_shape(), engine);
}

TEST_CASE("a second engine takes its kernel from the disk cache", "[kernels]") {
  const TempDir cache;
  run_with_cache(cache.path());
  REQUIRE(entries(cache.path()).size() == 1);
  const fs::path entry = entries(cache.path()).begin()->first;
  fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  const auto before = entries(cache.path());
  const std::string whole = read_file(entry);

  SECTION("a sound entry is not written again") {
    run_with_cache(cache.path());
    CHECK((entries(cache.path()) == before));
  }
  SECTION("a damaged entry is replaced") {
    std::string flipped = whole;
    flipped[whole.size() / 2] ^= 1;
    for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), flipped}) {
      std::ofstream(entry, std::ios::binary) << damaged;
      run_with_cache(cache.path());
      CHECK((read_file(entry) != damaged));
    }
  }
}

TEST_CASE("a cache that cannot be written costs no job", "[kernels]") {
  const TempDir folder;
  run_with_cache(folder.write("a file", "") + "/cache");
}

TEST_CASE("one job on the cache that the environment names", "[.child]") { run_with_cache(""); }

TEST_CASE("processes fill one cache at the same time", "[kernels]") {
  const TempDir cache;
  const std::string child =
      fmt::format("YOKE_CACHE_DIR=. '{}' '[.child]'", fs::read_symlink("/proc/self/exe").string());
  const Outcome outcome = shell(cache.path(), fmt::format("{0} & a=$!; {0} & b=$!; {0} && wait $a && wait $b", child));
  CAPTURE(outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  const auto written = entries(cache.path());
  CHECK(written.size() == 1);
  run_with_cache(cache.path());
  CHECK((entries(cache.path()) == written));
}

TEST_CASE("a kernel that differs from its functor is caught, and none of its output is used", "[kernels]") {
  const Engine engine(GENERATE(from_range(kernel_backends())).options);

  SECTION("in what it returns") {
    auto two_faced = [](auto ctx, auto x) { return x * (ctx.on_host ? 1.0 : 1.01); };
    for (int job = 0; job < 2; ++job) CHECK(engine.range(5000).transform(two_faced).collect().back() == 4999);
    CHECK(records_on(engine, device_kind()) == 0);
  }
  SECTION("in what it emits for the longest record alone, late in the job") {
    std::vector<Text> lines(50'000, "short");
    lines[45'678] = "the longest line";
    auto two_faced = [](auto ctx, auto line) { ctx.emit(0, select(line.size() > 9, ctx.on_host ? 2 : 3, 1)); };
    CHECK(engine.from(lines).map(two_faced).reduce_to_index(1, sum<int>)[0] == 50'001);
    CHECK(records_on(engine, "host") >= 50'000);
  }
  CHECK_THAT(notices(engine), ContainsSubstring("another result than its functor"));
}

}  // namespace
}  // namespace yoke::test
