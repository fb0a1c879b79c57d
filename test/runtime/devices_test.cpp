// Jobs that are spread over several devices, threads and engines.

#include <future>

#include "runtime/histogram.hpp"

namespace yoke::test {
namespace {

TEST_CASE("two devices share a job and give the host's bits", "[.two-devices]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  EngineOptions options = backend.options;
  options.device = GENERATE("cpu0,cpu1", "host,cpu");
  options.split_records = 1;
  const Engine engine(options);
  CHECK(histogram(engine, 100'000) == expected_histogram(100'000));
  CHECK(notices(engine) == "");

  std::int64_t records = 0;
  const std::vector<DeviceUse> devices = engine.statistics().devices;
  for (const DeviceUse& use : devices) {
    CAPTURE(backend, options.device, use.device.id);
    CHECK(use.records > 0);
    records += use.records;
  }
  CHECK(devices.size() == (options.device == "host,cpu" ? 3 : 2));
  CHECK(records == 100'000);
}

TEST_CASE("a small job under auto stays on the host", "[devices]") {
  const Engine engine;
  CHECK(histogram(engine, 100) == expected_histogram(100));
  require_ran_on(host(), engine);
  CHECK(engine.kernels().empty());
}

TEST_CASE("an engine refuses bad options and absent devices", "[devices]") {
  CHECK_THROWS_AS(Engine({.device = "abacus"}), UsageError);
  CHECK_THROWS_AS(Engine({.threads = -1}), UsageError);
  CHECK_THROWS_AS(Engine({.kernel = {.lanes = 3}}), UsageError);
  CHECK_THROWS_AS(Engine({.device = "gpu99"}), DeviceError);
}

TEST_CASE("a job's error is the first in the order of its records", "[devices]") {
  Backend backend = GENERATE(from_range(backends()));
  backend.options.split_records = GENERATE(0, 1);
  const Engine engine(backend.options);
  auto job = [&](std::int64_t unreadable) {
    auto fill = [=](std::int64_t first, std::span<std::int64_t> keys) {
      if (first + std::ssize(keys) > unreadable) throw InputError("unreadable");
      for (std::int64_t& key : keys) key = first++ / 30'001;
    };
    engine.generate<std::int64_t>(500'000, fill)
        .map([](auto ctx, auto key) { ctx.emit(key, 1); })
        .reduce_to_index(1, sum<int>);
  };
  CHECK_THROWS_WITH(job(400'000), ContainsSubstring("30001"));
  CHECK_THROWS_WITH(job(10'000), "unreadable");
  CHECK(histogram(engine) == expected_histogram());
}

TEST_CASE("threads share an engine, or make their own", "[devices]") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine shared(backend.options);
  std::vector<std::future<bool>> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.push_back(std::async(std::launch::async, [&, thread] {
      const Engine engine = thread < 4 ? shared : Engine(backend.options);
      bool right = true;
      for (int size = 5000 + thread; size < 5100; size += 10)
        right &= histogram(engine, size) == expected_histogram(size);
      return right;
    }));
  }
  for (auto& right : threads) CHECK(right.get());
  require_ran_on(backend, shared);
}

TEST_CASE("a dataset sees changes to the user's memory, and outlives its engine", "[devices]") {
  const Backend backend = GENERATE(from_range(backends()));
  std::vector<std::int64_t> values(1000, 1);
  const auto viewed = Engine(backend.options).from(values);
  CHECK(histogram(viewed)[1] == 1000);
  values[999] = 2;
  CHECK(histogram(viewed)[1] == 999);
}

TEST_CASE("cached records give the same answer whether or not they fit on the device", "[devices]") {
  Backend backend = gpu_shape();
  backend.options.device_memory = GENERATE(0, 10'000, 100'000);
  const Engine engine(backend.options);
  const auto cached = engine.range(50'000).cache();
  for (int job = 0; job < 2; ++job) CHECK(histogram(cached) == expected_histogram(50'000));
  require_ran_on(backend, engine);
}

TEST_CASE("progress rises to the dataset's size", "[devices]") {
  std::vector<std::int64_t> done;
  histogram(Engine({.device = "host", .on_progress = [&](const Progress& now) { done.push_back(now.done); }}), 100'000);
  REQUIRE(done.size() > 1);
  CHECK(std::ranges::is_sorted(done));
  CHECK(done.back() == 100'000);
}

TEST_CASE("take gathers records by index, and refuses what it cannot reach", "[devices]") {
  const Engine engine({.device = "host"});
  const auto words = engine.from(std::vector<Text>{"zero", "one", "two"});
  auto at = [&](std::vector<std::int64_t> indices) { return engine.from(std::move(indices)); };
  CHECK(std::ranges::equal(words.take(at({2, 0, 2})).collect(), std::vector<std::string_view>{"two", "zero", "two"}, {},
                           [](Text word) { return std::string_view(word); }));
  CHECK_THROWS_WITH(words.take(at({3})).collect(), ContainsSubstring("index 3"));
  CHECK_THROWS_AS(engine.range(3).take(at({0})), UsageError);
}

}  // namespace
}  // namespace yoke::test
