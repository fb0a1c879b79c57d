// What "auto" does about devices that are fast, slow, hung or broken, within a run and from one to the next.

#include <fmt/format.h>

#include "runtime/mock_device.hpp"
#include "support/catch.hpp"

namespace yoke::test {
namespace {

std::string reasons(MockRun& run) { return fmt::to_string(fmt::join(run.last_job().reasons, "; ")); }

TEST_CASE("small jobs never load OpenCL", "[auto]") {
  const TempDir cache;
  Script script;
  {
    MockRun run(script, {.cache_dir = cache.path()});
    CHECK(run.job(0));
    CHECK(run.job(0));
    CHECK_THAT(reasons(run), ContainsSubstring("too short"));
  }
  CHECK(script.driver_loads == 0);
}

TEST_CASE("a fast device is found, and used from the start once it is known", "[auto]") {
  const TempDir cache;
  Script script;
  script.kind = GENERATE("cpu", "gpu");
  for (int runs = 0; runs < 2; ++runs) {
    MockRun run(script, {.cache_dir = cache.path()});
    CHECK(run.job(8));
    CHECK(run.records_on(script.kind + "0") > run.records_on("host"));
    CHECK_THAT(reasons(run), ContainsSubstring(runs == 0 ? "tried for the first time" : "known to be faster"));
  }
  CHECK(script.compilations == 1);
}

TEST_CASE("the drivers load while an input is read, if a device paid after it the last time", "[auto]") {
  const TempDir cache;
  Script script;
  auto loads_early = [&](std::int64_t records, double seconds_of_job) {
    MockRun run(script, {.cache_dir = cache.path()});
    run.read(records);
    const bool has_asked = run.runtime().has_asked_for_drivers();
    if (seconds_of_job > 0) CHECK(run.job(seconds_of_job));
    return has_asked;
  };
  CHECK(!loads_early(1000, 8));
  loads_early(1000, 8);
  CHECK(!loads_early(10, 0));
  CHECK(loads_early(1000, 0));
  CHECK(!loads_early(1000, 0));
}

TEST_CASE("a slow device gets one trial, and is not even loaded by the next run", "[auto]") {
  const TempDir cache;
  Script script{.kind = "cpu", .compiled = {{}}};
  script.seconds = [](int, const Split& split, auto) { return 1e-4 * static_cast<double>(split.frame.count); };
  {
    MockRun run(script, {.cache_dir = cache.path()});
    CHECK(run.job(0.3));
    CHECK(run.records_on("cpu0") > 0);
    CHECK(run.records_on("cpu0") < run.records_on("host") / 20);
  }
  MockRun later(script, {.cache_dir = cache.path()});
  CHECK(later.job(0.3));
  CHECK(script.driver_loads == 1);
  CHECK_THAT(reasons(later), ContainsSubstring("no device saved"));
}

TEST_CASE("short runs add up to a kernel", "[auto]") {
  const TempDir cache;
  Script script;
  int runs = 0;
  for (; script.compilations == 0 && runs < 12; ++runs) CHECK(MockRun(script, {.cache_dir = cache.path()}).job(0.11));
  CHECK(script.compilations == 1);
  CHECK(runs > 1);
}

TEST_CASE("damaged history starts afresh", "[auto]") {
  const TempDir cache;
  Script script{.compiled = {{}}};
  CHECK(MockRun(script, {.cache_dir = cache.path()}).job(0.25));
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(cache.path() + "/history")) {
    std::filesystem::resize_file(file, file.file_size() / ++files - 1);
  }
  REQUIRE(files > 0);
  MockRun run(script, {.cache_dir = cache.path()});
  CHECK(run.job(0.25));
  CHECK_THAT(reasons(run), ContainsSubstring("tried for the first time"));
}

TEST_CASE("a hung device's part is recalled and run elsewhere", "[auto]") {
  const TempDir cache;
  Script script;
  script.seconds = [hangs_from = GENERATE(0, 1, 3)](int launch, auto&&...) { return launch < hangs_from ? 0.0 : 1e9; };
  MockRun run(script, {.cache_dir = cache.path(), .tune = true});
  CHECK(run.job(0.05));
  CHECK(script.recalls > 0);
}

TEST_CASE("a device that fails is benched under auto, and an error where it was named", "[auto]") {
  const TempDir cache;
  Script script;
  const int failing = GENERATE(0, 1, 2);
  script.seconds = [=](int launch, auto&&...) { return launch >= failing ? throw DeviceError("gpu0 is lost") : 0.0; };
  MockRun run(script, {.cache_dir = cache.path(), .tune = true});
  for (int job = 0; job < 2; ++job) CHECK(run.job(0.05));
  CHECK(script.launches == failing + 1);
  CHECK_THAT(run.runtime().ledger().statistics().notices.at(0), ContainsSubstring("gpu0 is lost; it is benched"));
  CHECK_THAT(reasons(run), ContainsSubstring("benched"));
  CHECK_THROWS_AS(MockRun(script, {.device = "gpu0", .cache_dir = cache.path()}).job(0), DeviceError);
}

TEST_CASE("the fastest tuning is found and remembered", "[auto]") {
  const TempDir cache;
  Script script{.tunings = {{.jam = 1}, {.jam = 2}, {.jam = 8}}};
  std::atomic<int> last_jam = 0;
  script.seconds = [&](int, const Split& split, const KernelTuning& tuning) {
    last_jam = tuning.jam;
    return (tuning.jam == 2 ? 3e-7 : 2e-6) * static_cast<double>(split.frame.count);
  };
  {
    MockRun run(script, {.device = "gpu0", .cache_dir = cache.path(), .tune = true});
    for (int job = 0; job < 12; ++job) CHECK(run.job(0));
  }
  CHECK(script.compilations == 4);
  CHECK(MockRun(script, {.device = "gpu0", .cache_dir = cache.path()}).job(0));
  CHECK(last_jam == 2);
}

}  // namespace
}  // namespace yoke::test
