#include "yoke/benchmark.hpp"

#include <boost/json/parse.hpp>
#include <cmath>

#include "runtime/histogram.hpp"

namespace yoke::test {
namespace {

Benchmark::Answer as_answer(const std::vector<int>& counts) { return {counts.begin(), counts.end()}; }

Benchmark::Job prepare(const Engine& engine) {
  return [values = engine.range(1000).cache()] { return as_answer(histogram(values)); };
}

TEST_CASE("a benchmark times the host, each device and a reference", "[benchmark]") {
  Benchmark result = benchmark("a \"histogram\"", prepare, {.devices = {device_kind()}, .runs = 3});
  result.add_reference(
      "formula", "no Yoke", [] { return as_answer(expected_histogram()); }, 0);
  CHECK_THAT(result.table(), ContainsSubstring("CPU-only baseline") && ContainsSubstring("formula"));

  const boost::json::value json = boost::json::parse(result.json());
  CHECK(json.at("name").as_string() == "a \"histogram\"");
  REQUIRE(json.at("timings").as_array().size() == 3);
  CHECK(json.at("timings").at(0).at("speed_up").to_number<double>() == 1);
  for (std::size_t i = 0; const std::string& label : std::vector<std::string>{"host", device_kind(), "formula"}) {
    const boost::json::value& row = json.at("timings").at(i);
    const Timing& timing = result.timings()[i++];
    CHECK(row.at("label").as_string().c_str() == label);
    CHECK(row.at("reference").as_bool() == (label == "formula"));
    CHECK(row.at("warm_seconds").as_array().size() == 3);
    CHECK(row.at("notices").as_array().empty());
    CHECK(std::ranges::is_sorted(timing.warm_seconds));
    CHECK(timing.median_seconds() == timing.warm_seconds[1]);
  }
}

TEST_CASE("a device's roofline is the job's bytes at its bandwidth, without those of the preparation", "[benchmark]") {
  constexpr std::int64_t records = 4096;
  auto copying_twice = [](const Engine& engine) {
    auto copy = [](auto /*ctx*/, auto x) { return x; };
    return [=, values = engine.range(records).transform(copy)] {
      return Benchmark::Answer{static_cast<double>(values.transform(copy).transform(copy).size())};
    };
  };
  const Benchmark result = benchmark("copies", copying_twice, {.devices = {"auto"}, .runs = 1});
  const double bandwidth = measure_ceilings(list_devices().devices.front()).memory_bytes;
  CHECK(std::round(result.timings()[0].roofline_seconds * bandwidth) == 2 * records * 16);
  CHECK(result.timings()[1].roofline_seconds == 0);
  CHECK_THAT(result.table(), ContainsSubstring("roofline"));
}

TEST_CASE("a benchmark throws on unequal answers", "[benchmark]") {
  const int wrong_run = GENERATE(1, 3, 5);
  const Benchmark::Answer wrong = GENERATE(Benchmark::Answer{1.001}, Benchmark::Answer{NAN}, Benchmark::Answer{1, 1});
  int runs = 0;
  auto unsteady = [&](const Engine&) { return [&] { return runs++ == wrong_run ? wrong : Benchmark::Answer{1}; }; };
  CHECK_THROWS_WITH(benchmark("unsteady", unsteady, {.devices = {device_kind()}, .runs = 2}),
                    ContainsSubstring("but the host gave"));
}

TEST_CASE("a benchmark holds a reference to its own tolerance", "[benchmark]") {
  auto answering = [](double number) { return [=] { return Benchmark::Answer{number}; }; };
  Benchmark result = benchmark("constant", [&](const Engine&) { return answering(100); }, {.devices = {"host"}});
  result.add_reference("near", "", answering(101), 0.02);
  CHECK_THROWS_AS(result.add_reference("far", "", answering(103), 0.02), Error);
  CHECK_THROWS_AS(result.add_reference("infinite", "", answering(INFINITY), 0.02), Error);
  CHECK(result.timings().size() == 2);
  CHECK_THROWS_AS(benchmark("no runs", prepare, {.runs = 0}), UsageError);
}

}  // namespace
}  // namespace yoke::test
