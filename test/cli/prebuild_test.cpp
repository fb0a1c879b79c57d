#include <set>

#include "cli/folder.hpp"
#include "support/backends.hpp"

namespace yoke::test {
namespace {

std::set<std::filesystem::path> kernels_in(const CommandFolder& folder) {
  const std::filesystem::directory_iterator files(folder.path("cache/kernels"));
  return {begin(files), end(files)};
}

TEST_CASE("after prebuild, a job builds no kernel", "[prebuild]") {
  const CommandFolder folder;
  const std::string device = " --device " + device_kind();
  auto output = [&](const std::string& line) { return folder.output("export YOKE_CACHE_DIR=cache; " + line); };
  CHECK_THAT(output("yoke prebuild --jobs kmeans,wordcount --columns 3" + device), ContainsSubstring("x 3 doubles"));
  const auto built = kernels_in(folder);

  output("yoke generate points --rows 30000 --columns 3 -o points.csv");
  output("yoke kmeans points.csv -k 11 --max-iter 3 --model model" + device);
  output("yoke kmeans points.csv -k 5 --max-iter 3 --precision float" + device);
  output("yoke kmeans predict points.csv --model model" + device);
  output("echo some words | yoke wordcount -" + device);
  CHECK(kernels_in(folder) == built);

  output("yoke kmeans points.csv -k 2 --columns 1 --init random --max-iter 0" + device);
  CHECK(kernels_in(folder).size() > built.size());
}

TEST_CASE("prebuild refuses what it cannot build for", "[prebuild]") {
  const CommandFolder folder;
  for (const char* flags :
       {"--columns 0", "--classes 2x", "--jobs sort", "--device host", "--device abacus", "input"}) {
    CAPTURE(flags);
    CHECK(folder.run(std::string("yoke prebuild ") + flags).status == 2);
  }
  CHECK(folder.run("yoke prebuild --device gpu99").status == 1);
}

}  // namespace
}  // namespace yoke::test
