#include "cli/folder.hpp"

namespace yoke::test {

TEST_CASE_METHOD(CommandFolder, "the report holds each iteration's convergence", "[profile]") {
  auto curve = [&] { return report().at("convergence").at("values").as_array(); };
  // The centres go from 0 and 1 to 0 and 8, then to 0.5 and 11.5, and stay.
  write("points.csv", "0\n1\n11\n12\n");
  write("start.csv", "0\n1\n");
  output("yoke kmeans points.csv -k 2 --init start.csv --tol 0 --report report.json");
  CHECK(curve() == boost::json::array{49.0, 0.25 + 12.25, 0.0});

  // Undamped, the ranks go from a half each to a quarter and three quarters, then to 3/8 and 5/8.
  write("edges.txt", "1 2\n");
  output("yoke pagerank edges.txt --damping 1 --tol 0 --max-iter 2 --report report.json");
  CHECK(curve() == boost::json::array{0.5, 0.25});
}

TEST_CASE_METHOD(CommandFolder, "a job explains itself, and its result stays the same", "[profile]") {
  output("yoke generate -n 20000 -d 4 -k 5 -o '<i>.csv'");
  const std::string job = "yoke kmeans '<i>.csv' -k 5 --max-iter 2 --tol 0 --init random --device host -q";
  const Outcome outcome = run(job + " --explain --trace trace.json --profile page.html");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out == output(job));
  CHECK_THAT(outcome.err, ContainsSubstring("add_up_clusters: 2 passes, 40 k records"));

  std::int64_t mapped = 0;
  const boost::json::value trace = boost::json::parse(read("trace.json"));
  for (const auto& event : trace.at("traceEvents").as_array()) {
    if (event.at("name") == "map add_up_clusters") mapped += event.at("args").at("records").as_int64();
  }
  CHECK(mapped == 40'000);
  CHECK_THAT(read("page.html"), ContainsSubstring("<h1>&#60;i&#62;.csv</h1>") &&
                                    ContainsSubstring("host: cache roofline") && ContainsSubstring("iteration 2: "));
}

TEST_CASE_METHOD(CommandFolder, "a profile's files appear with the result or not at all", "[profile]") {
  write("bad.csv", "1,2\n3,nan\n");
  CHECK(run("yoke kmeans bad.csv -k 1 --profile page.html --trace trace.json").status == 1);
  CHECK(!std::filesystem::exists(path("page.html")));
  CHECK(!std::filesystem::exists(path("trace.json")));
  CHECK(run("yoke wordcount bad.csv --profile same --trace same").status == 2);
  CHECK(run("yoke wordcount bad.csv --profile bad.csv").status == 2);
}

}  // namespace yoke::test
