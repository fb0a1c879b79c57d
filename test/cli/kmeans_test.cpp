#include "cli/folder.hpp"

namespace yoke::test {
namespace {

struct Folder : CommandFolder {
  Folder() {
    write("line.csv", "0\n2\n3\n10\n");
    write("start.csv", "0\n2\n");
  }
};

TEST_CASE_METHOD(Folder, "kmeans writes centres, labels and a report on each back end", "[kmeans]") {
  const auto [flags, kind] = GENERATE(table<std::string, std::string>(
      {{"--device host", "host"}, {"--device cpu", "cpu"}, {"--device cpu --kernel-shape gpu", "cpu"}}));
  CAPTURE(flags);
  const Outcome outcome =
      run("yoke kmeans line.csv -k 2 --init start.csv --max-iter 1 --tol 0 --threads 1 --algorithm lloyd "
          "--labels labels --report report.json --kernels kernels.cl " +
          flags);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out == "0\n5\n");
  CHECK_THAT(outcome.err, ContainsSubstring("inertia 33") && ContainsSubstring("--max-iter was reached"));
  CHECK(read("labels") == "0\n0\n1\n1\n");
  CHECK((read("kernels.cl").find("yoke_map") != std::string::npos) == (kind == "cpu"));

  const boost::json::value json = report();
  CHECK(json.at("result").at("inertia").to_number<double>() == 33);
  CHECK(json.at("iterations").to_number<int>() == 1);
  CHECK(json.at("iteration_seconds").as_array().size() == 1);
  CHECK(json.at("spilled_bytes").to_number<int>() == 0);
  CHECK(json.at("notices").as_array().empty());
  for (const char* phase : {"read", "compute", "write"}) {
    CHECK(json.at("seconds").at(phase).as_double() <= json.at("seconds").at("total").as_double());
  }
  REQUIRE(json.at("devices").as_array().size() == 1);
  CHECK(json.at("devices").at(0).at("kind").as_string().c_str() == kind);
  CHECK(json.at("devices").at(0).at("records").to_number<int>() >= 4);
}

TEST_CASE_METHOD(Folder, "kmeans reads a header and standard input, and can be quiet", "[kmeans]") {
  const Outcome outcome = run("printf 'x,y\\n2,2\\n4,4\\n' | yoke kmeans - -k 1 -q -o centres");
  CHECK(outcome.status == 0);
  CHECK(outcome.out + outcome.err == "");
  CHECK(read("centres") == "3,3\n");
}

TEST_CASE_METHOD(Folder, "kmeans says when there are too few distinct points", "[kmeans]") {
  write("few.csv", "0\n0\n0\n5\n5\n");
  const Outcome outcome = run("yoke kmeans few.csv -k 3");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "0\n5\n5\n");
  CHECK_THAT(outcome.err, ContainsSubstring("only 2 distinct points"));
}

TEST_CASE_METHOD(Folder, "timestamps stay apart in every precision", "[kmeans]") {
  write("times.csv", "1700000000\n1700000000\n1700000001\n1700000001\n");
  write("start.csv", "1700000000\n1700000001\n");
  const std::string precision = GENERATE("auto", "float", "double");
  CHECK(output("yoke kmeans times.csv -k 2 --init start.csv --labels labels --precision " + precision) ==
        read("start.csv"));
  CHECK(read("labels") == "0\n0\n1\n1\n");
}

TEST_CASE_METHOD(Folder, "a table beyond --memory spills, and clusters the same", "[kmeans]") {
  std::string text;
  for (int row = 0; row < 200'000; ++row) text += std::to_string(row % 2 * 1000 + row % 7) + "\n";
  write("large.csv", text);
  const std::string line =
      "yoke kmeans - <large.csv -k 2 --init start.csv --device host --report report.json --precision " +
      std::string(GENERATE("float", "double"));
  const std::string in_memory = output(line);
  CHECK(output(line + " --memory 100K") == in_memory);
  CHECK(report().at("spilled_bytes").to_number<int>() > 0);
}

TEST_CASE_METHOD(Folder, "predict matches a model's columns by name", "[kmeans]") {
  write("train.csv", "x,y\n0,100\n1,100\n100,0\n101,0\n");
  write("start.csv", "0,100\n100,0\n");
  write("swapped.csv", "y,x\n99,2\n3,98\n");
  write("other.csv", "a,b\n1,2\n");
  output("yoke kmeans train.csv -k 2 --init start.csv --model model");
  CHECK(output("yoke kmeans predict train.csv --model model") == "0\n0\n1\n1\n");
  CHECK(output("yoke kmeans predict swapped.csv --model model") == "0\n1\n");
  CHECK_THAT(run("yoke kmeans predict other.csv --model model").err, ContainsSubstring("\"x\""));
}

TEST_CASE_METHOD(Folder, "a failure gives its status and cause, and leaves the output alone", "[kmeans]") {
  write("nan.csv", "0,0\n1,nan\n9,9\n");
  write("word.csv", "1,2\n3,abc\n5,6\n");
  write("kept", "earlier");
  const auto [arguments, status, cause] = GENERATE(table<std::string, int, std::string>({
      {"nan.csv -k 2", 1, "line 2, column 2"},
      {"word.csv -k 2", 1, "line 2, column 2"},
      {"line.csv -k 5", 1, "k is 5, but there are only 4 points"},
      {"absent.csv -k 2", 1, "absent.csv"},
      {"line.csv -k 3 --init start.csv", 1, "2 centres"},
      {"line.csv -k 2 --labels absent/labels", 1, "absent/labels"},
      {"line.csv -k 2 --device gpu99", 1, "gpu99"},
      {"predict line.csv --model start.csv", 1, "start.csv"},
      {"line.csv", 2, "-k is required"},
      {"-k 2", 2, "name an input"},
      {"line.csv -k 0", 2, "-k takes a whole number"},
      {"line.csv -k 2.5", 2, "-k takes a whole number"},
      {"line.csv -k 2 --tol=-1", 2, "--tol"},
      {"line.csv -k 2 --algorithm elkan", 2, "auto|lloyd"},
      {"line.csv -k 2 --device abacus", 2, "abacus"},
      {"line.csv -k 2 --colour", 2, "colour"},
      {"line.csv -k 2 --labels line.csv", 2, "is an input"},
      {"line.csv -k 2 --labels kept", 2, "two outputs"},
      {"predict line.csv", 2, "--model is required"},
  }));
  CAPTURE(arguments);
  const Outcome outcome = run("yoke kmeans " + arguments + " -o kept");
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
  CHECK(read("kept") == "earlier");
}

TEST_CASE_METHOD(Folder, "kmeans runs on the host where there is no OpenCL driver", "[kmeans]") {
  const std::string bare = "mkdir -p vendors; unset OCL_ICD_FILENAMES; export OCL_ICD_VENDORS=\"$PWD/vendors\"; ";
  CHECK(output(bare + "yoke kmeans line.csv -k 1 --report report.json") == "3.75\n");
  CHECK(report().at("devices").at(0).at("kind").as_string() == "host");

  const Outcome named = run(bare + "yoke kmeans line.csv -k 1 --device cpu");
  CHECK(named.status == 1);
  CHECK_THAT(named.err, ContainsSubstring("no OpenCL driver is installed"));
}

}  // namespace
}  // namespace yoke::test
