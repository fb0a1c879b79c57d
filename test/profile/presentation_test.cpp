// The explanation, the trace and the page, on profiles whose answers are known.

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <set>

#include "profile/diagnosis.hpp"
#include "profile/names.hpp"
#include "support/catch.hpp"
#include "yoke/detail/describe.hpp"

namespace yoke::test {
namespace {

using enum Profile::Activity;

template <class Functor>
std::string identity_of() {
  return typeid(std::tuple<std::map<int, int>*, Functor*, int*>).name();
}

template <class T>
std::string move_things(const std::pair<T, T>& /*things*/) {
  auto lambda = [](auto, auto) {};
  return identity_of<decltype(lambda)>();
}

struct Scorer {
  std::string score() const {
    auto outer = [](auto) {
      auto inner = [](auto) {};
      return identity_of<detail::EmitResult<detail::StoreResult<decltype(inner)>>>();
    };
    return outer(0);
  }
};

const Ceilings roofs{.operations = 1e11, .double_operations = 1e10, .memory_bytes = 1e10, .cache_bytes = 1e11};

/// One second in which a GPU maps a million records.
Profile one_pass(const Work& work = {}) {
  return {{{"host", "host", "a processor"}, {"gpu0", "gpu", "a simulated device"}},
          {{7, move_things<int>({}), 0, 1, 1'000'000, {{"gpu0", {1'000'000, 1}}}, {"it is fastest"}, work}},
          {{Map, "gpu0", 0, 0, 0, 1, 1'000'000}},
          {}};
}

TEST_CASE("a stage is named after the function that holds its lambda, or after its class", "[profile]") {
  CHECK(profile::functor_name(move_things<float>({})) == "move_things");
  CHECK(profile::functor_name(Scorer().score()) == "score");
  CHECK(profile::functor_name(identity_of<Scorer>()) == "Scorer");
  CHECK(profile::functor_name(identity_of<detail::EmitIf<std::less<int>>>()) == "less");
  CHECK(profile::functor_name(identity_of<std::pair<int, int>>()) == "pair");
}

TEST_CASE("the explanation groups passes, and leaves probes out", "[profile]") {
  Profile run = one_pass();
  run.jobs.push_back({8, run.jobs[0].functor, 1, 1.002, 1, {{"host", {1, 0.002}}}});
  run.jobs.push_back({7,
                      run.jobs[0].functor,
                      2,
                      8,
                      3'000'000,
                      {{"gpu0", {2'000'000, 1}}, {"host", {1'000'000, 1}}},
                      {"it is fastest", "both help"}});
  run.spans.push_back({Probe, "gpu0", 2, 0, 3, 8});
  CHECK(explain(run) ==
        "move_things #1: 2 passes, 4 M records, 2 s, on gpu0 75%, host 25%\n"
        "  - it is fastest\n"
        "  - both help (1 pass)\n"
        "move_things #2: 1 pass, 1 record, 2 ms, on host\n");
  CHECK(explain({{}, {{.records = 5}, {.records = 7}}, {{Parse, "host", 1, 0, 0, 0}}, {}}) ==
        "(scan): 1 pass, 5 records, 0 s, on host\n(read): 1 pass, 7 records, 0 s, on host\n");
}

TEST_CASE("the bottleneck is named", "[profile]") {
  auto named = [](const Work& work, const std::vector<Profile::Span>& more = {}) {
    Profile run = one_pass(work);
    run.spans.insert(run.spans.end(), more.begin(), more.end());
    const profile::StageSummary stage = profile::summarise(run).front();
    const auto [name, evidence] = profile::bottleneck(stage, "gpu0", profile::attained(stage, "gpu0", roofs));
    return name + ": " + evidence;
  };
  CHECK(named({8e4, 0, 1e3, 1e3}) == "compute: 80% of the compute roof");
  CHECK(named({1.5e4, 5e3, 1e3, 1e3}) == "compute: 60% of the compute roof");
  CHECK(named({4e4, 0, 9e3, 9e3}) == "memory: 90% of the memory roof");
  CHECK(named({4e4, 0, 1e3, 7e4}) == "cache: 70% of the cache roof");
  CHECK(named({5e3, 0, 1e2, 1e2}) == "latency or overhead: at most 5% of any roof");
  CHECK(named({8e4}, {{Transfer, "gpu0", 0, 0, 0, 0.75}}) == "transfer: copies took 75% of the device's time");
  CHECK(named({8e4}, {{Read, "host", 0, 1, 0, 2}, {Parse, "host", 0, 2, 1, 3}}) ==
        "I/O: reading and parsing took 3 s, mapping 1 s");
  CHECK(named({8e4}, {{Finish, "host", 0, 1, 1, 3}}) == "shuffle: combining and storing took 2 s, mapping 1 s");
}

TEST_CASE("the smallest share is the first within a tenth of the best", "[profile]") {
  Profile run = one_pass();
  CHECK(!profile::smallest_share(profile::summarise(run).front(), "gpu0"));
  run.jobs[0].shares = {{"gpu0", 16, 95}, {"gpu0", 8, 100}, {"gpu0", 4, 91}, {"gpu0", 2, 89}, {"host", 1, 99}};
  CHECK_THAT(profile_page(run), ContainsSubstring(">4 of 16<"));
}

TEST_CASE("utilisation counts overlapping spans once, and probes not at all", "[profile]") {
  Profile run = one_pass();
  run.spans = {{Map, "gpu0", 0, 0, 0, 2},  {Map, "gpu0", 0, 1, 1, 3},     {Probe, "gpu0", 0, 0, 3, 9},
               {Read, "host", 0, 2, 0, 1}, {Finish, "host", 0, 2, 9, 10}, {Finish, "host", 0, 3, 9, 9.5}};
  run.spans.push_back({Parse, "host", 0, 2, 1, 2});
  const std::string page = profile_page(run);
  CHECK_THAT(page, ContainsSubstring("Time</h3><b>4 s<"));
  CHECK_THAT(page, ContainsSubstring("gpu0 busy</h3><b>75%<"));
  CHECK_THAT(page, ContainsSubstring("I/O busy</h3><b>50%<"));
  CHECK_THAT(page, ContainsSubstring("host busy</h3><b>50%<"));
}

TEST_CASE("text stays text on the page", "[profile]") {
  const std::string text = "<blink a=\"b\">{title}&'";
  Profile run = one_pass({8e4, 0, 1e3, 1e3});
  run.devices[1].name = run.devices[1].driver = run.jobs[0].reasons[0] = text;
  run.jobs[0].functor = "say\"so'";
  run.notices = {text};
  const std::string page = profile_page(run, {text, {{"gpu0", roofs}}, {text, {1, 0.1}}});
  CHECK_THAT(page, !ContainsSubstring("<blink") && !ContainsSubstring("say\""));
  CHECK_THAT(page, ContainsSubstring("<h1>&#60;blink a=&#34;b&#34;&#62;{title}&#38;&#39;</h1>"));
  CHECK_THAT(page, ContainsSubstring("<title>say&#34;so&#39;: 80 Gop/s at 80 per byte</title>"));
}

TEST_CASE("the page stays small, and its numbers finite", "[profile]") {
  Profile run = one_pass({8e4, 0, 1e3, 1e3});
  PageOptions options{.ceilings = {{"gpu0", roofs}}};
  for (int i = 0; i < 100'000; ++i) {
    const double begin = i * 1e-3;
    run.spans.push_back(
        {static_cast<Profile::Activity>(i % 8), i % 3 == 0 ? "host" : "gpu0", 0, i % 64, begin, begin + i % 13 * 1e-3});
    options.convergence.values.push_back(1.0 / (i + 1));
  }
  CHECK(profile_page(run, options).size() < 200'000);

  options.convergence.values = GENERATE(std::vector{0.0}, std::vector{1e-320, 1e308, double{NAN}, double{INFINITY}});
  Profile instant = one_pass();
  instant.jobs[0].end = instant.spans[0].end = instant.jobs[0].uses["gpu0"].seconds = 0;
  for (const Profile& odd : {Profile(), instant, one_pass()}) {
    CHECK_THAT(profile_page(odd, options), !ContainsSubstring("nan") && !ContainsSubstring("inf"));
  }
}

TEST_CASE("the trace has a track for each thread of each device, with outer spans first", "[profile]") {
  Profile run = one_pass();
  run.spans.insert(run.spans.begin(), {{Transfer, "gpu0", 0, 0, 0, 0.25}, {Build, "host", -1, 0, 0.5, 0.75}});
  const boost::json::value trace = boost::json::parse(perfetto_trace(run));
  std::map<std::int64_t, std::string> processes;
  std::set<std::int64_t> threads;
  std::vector<std::string> slices;
  for (const auto& event : trace.at("traceEvents").as_array()) {
    const std::int64_t process = event.at("pid").as_int64();
    if (event.at("name") == "process_name") processes[process] = event.at("args").at("name").as_string();
    if (event.at("ph") != "X") continue;
    threads.insert(event.at("tid").as_int64());
    slices.push_back(fmt::format("{}: {} {}+{}", processes.at(process), event.at("name").as_string().c_str(),
                                 event.at("ts").as_int64(), event.at("dur").as_int64()));
  }
  CHECK(threads.size() == 2);
  CHECK(slices == std::vector<std::string>{"gpu0: a simulated device: map move_things 0+1000000",
                                           "gpu0: a simulated device: transfer move_things 0+250000",
                                           "host: a processor: build 500000+250000"});
}

}  // namespace
}  // namespace yoke::test
