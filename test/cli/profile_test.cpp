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

TEST_CASE_METHOD(CommandFolder, "a profile's files appear with the result or not at all", "[profile]") {
  write("bad.csv", "1,2\n3,nan\n");
  CHECK(run("yoke kmeans bad.csv -k 1 --profile page.html --trace trace.json").status == 1);
  CHECK(!std::filesystem::exists(path("page.html")));
  CHECK(!std::filesystem::exists(path("trace.json")));
  CHECK(run("yoke wordcount bad.csv --profile same --trace same").status == 2);
  CHECK(run("yoke wordcount bad.csv --profile bad.csv").status == 2);
}

}  // namespace yoke::test
