#include "cli/folder.hpp"

namespace yoke::test {
namespace {

using Ranked = std::vector<std::pair<std::string, double>>;

void check_ranks(const std::string& output, const Ranked& expected) {
  CAPTURE(output);
  std::istringstream lines(output);
  for (const auto& [id, rank] : expected) {
    std::string line;
    REQUIRE(std::getline(lines, line));
    CHECK(line.substr(0, line.find('\t')) == id);
    CHECK(std::stod(line.substr(line.find('\t'))) == Approx(rank).margin(2e-6));
  }
  CHECK(lines.peek() == EOF);
}

}  // namespace

TEST_CASE_METHOD(CommandFolder, "pagerank prints ids as the file spells them, ties in order", "[pagerank]") {
  const std::string device = GENERATE("host", "cpu", "cpu --kernel-shape gpu");
  write("links.tsv",
        "b\thttp://x/a,b#c%20\nhttp://x/"
        "a,b#c%20\t007\n007\t10\n10\t9\n9\t18446744073709551615\n18446744073709551615\tb\n");
  constexpr double sixth = 1.0 / 6;
  check_ranks(output("yoke pagerank links.tsv --no-header --report report.json --device " + device),
              {{"9", sixth},
               {"10", sixth},
               {"007", sixth},
               {"18446744073709551615", sixth},
               {"b", sixth},
               {"http://x/a,b#c%20", sixth}});
  CHECK(report().at("result").at("vertices").to_number<int>() == 6);
  CHECK(report().at("notices").as_array().empty());
}

TEST_CASE_METHOD(CommandFolder, "a symmetric matrix is undirected already, self-loops included", "[pagerank]") {
  write("loop.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n");
  for (const std::string flag : {"", " --undirected"}) {
    check_ranks(output("yoke pagerank loop.mtx" + flag), {{"1", 0.649123}, {"2", 0.350877}});
  }
}

TEST_CASE_METHOD(CommandFolder, "pagerank takes columns by name, weights, directions and favourites", "[pagerank]") {
  write("flows.csv", "amount,payee,payer\n3,b,a\n1,c,a\n");
  const std::string run = "yoke pagerank flows.csv --source-column payer --target-column payee --damping 0.5 ";
  check_ranks(output(run), {{"b", 5.0 / 14}, {"c", 5.0 / 14}, {"a", 4.0 / 14}});
  check_ranks(output(run + "--weight-column amount --top 2"), {{"b", 11.0 / 28}, {"c", 9.0 / 28}});
  check_ranks(output(run + "--undirected --top 1"), {{"a", 4.0 / 9}});
  check_ranks(output(run + "--personalize a"), {{"a", 2.0 / 3}, {"b", 1.0 / 6}, {"c", 1.0 / 6}});
  write("favourites", "b\t3\nc\n");
  check_ranks(output(run + "--personalize-file favourites"), {{"b", 0.75}, {"c", 0.25}, {"a", 0}});
  check_ranks(output("echo 1 2 | gzip | yoke pagerank -"), {{"2", 0.649123}, {"1", 0.350877}});
}

TEST_CASE_METHOD(CommandFolder, "pagerank says how it stopped, and what is wrong", "[pagerank]") {
  write("edge", "1 2\n");
  CHECK_THAT(run("yoke pagerank edge --max-iter 2").err, ContainsSubstring("--max-iter was reached"));
  output("yoke pagerank edge --tol 0 --max-iter 300 --report report.json");
  CHECK(report().at("iterations").to_number<int>() == 300);
  CHECK(run("yoke pagerank edge --damping 2").status == 2);
  CHECK_THAT(run("yoke pagerank edge --personalize z").err, ContainsSubstring("\"z\" is no vertex"));

  write("ranks", "earlier");
  write("torn", "1 2\n3\n");
  const Outcome torn = run("yoke pagerank torn -o ranks");
  CHECK(torn.status == 1);
  CHECK_THAT(torn.err, ContainsSubstring("line 2"));
  CHECK(read("ranks") == "earlier");
}

}  // namespace yoke::test
