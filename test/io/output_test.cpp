#include "yoke/io/output.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <random>

#include "support/files.hpp"
#include "yoke/engine.hpp"
#include "yoke/write.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;

auto count_files(const TempDir& folder) { return std::distance(fs::directory_iterator(folder.path()), {}); }

template <class Write>
std::string written_by(Write write) {
  const TempDir folder;
  OutputFile file(folder.path("out"));
  write(file);
  file.commit();
  return read_file(folder.path("out"));
}

TEST_CASE("an output replaces the old file only at commit") {
  const TempDir folder;
  const std::string path = folder.write("out", "old");
  const bool commit = GENERATE(false, true);
  {
    OutputFile file(path);
    file.write("new");
    CHECK(read_file(path) == "old");
    if (commit) file.commit();
  }
  CHECK(read_file(path) == (commit ? "new" : "old"));
  CHECK(count_files(folder) == 1);
}

TEST_CASE("an output follows links and keeps permissions") {
  const TempDir folder;
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real", "old"), private_file);
  const std::string target = GENERATE("real", "absent");
  fs::create_symlink(target, folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(read_file(folder.path(target)) == "new");
  CHECK(fs::status(folder.path("real")).permissions() == private_file);
}

TEST_CASE("an output that cannot be written says why") {
  const TempDir folder;
  CHECK_THROWS_WITH(OutputFile(folder.path("absent/out")), ContainsSubstring("no folder " + folder.path("absent")));
  CHECK_THROWS_AS(OutputFile(folder.path()), OutputError);
  CHECK_THROWS_AS(OutputFile("/dev/full").write("x"), OutputError);
}

TEST_CASE("numbers are written with the fewest digits that read back") {
  CHECK(written_by([](auto& file) {
          write_csv(file, Matrix<float>{{0.1F, 3}, {-2.5F, 1e30F}});
        }) == "0.1,3\n-2.5,1e+30\n");
  CHECK(written_by([](auto& file) {
          write_csv(file, Matrix<double>{{0.1 + 0.2, 1700000001}});
        }) == "0.30000000000000004,1700000001\n");
}

TEST_CASE("floats of every size are spelt as fmt spells them") {
  std::string ours;
  std::string expected;
  auto add = [&](auto value) {
    append(ours, value, ' ');
    expected += fmt::format("{} ", value);
  };
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const double round = std::stod(fmt::format("{}e{}", random() >> (random() % 64), i % 60 - 40));
    for (const double value : {round, -round, std::bit_cast<double>(random())}) add(value);
    for (const float value : {float(round), std::bit_cast<float>(std::uint32_t(random()))}) add(value);
  }
  for (const double value : {0.0, -0.0, 5e-324, 1e-5, 1e-4, 1e15, 1e16, 1.7976931348623157e308, -HUGE_VAL}) add(value);
  const auto at = std::ranges::mismatch(ours, expected).in1 - ours.begin();
  CHECK(ours.substr(std::max(at - 30, 0L), 60) == expected.substr(std::max(at - 30, 0L), 60));
}

TEST_CASE("a matrix and its dataset are written alike, whatever its width") {
  const int columns = GENERATE(1, 37, 20'000);
  Matrix<double> matrix(40'000 / columns, columns);
  std::string expected;
  for (int i = 0; double& value : matrix.values()) {
    value = (i % 1000 - 500) / (i % 3 == 0 ? 7.0 : 100.0);
    expected += fmt::format("{}{}", value, ++i % columns == 0 ? '\n' : ',');
  }
  CHECK((written_by([&](auto& file) { write_csv(file, matrix); }) == expected));
  const Engine engine({.device = "host"});
  CHECK((written_by([&](auto& file) { write_csv(file, engine.from(matrix)); }) == expected));
}

TEST_CASE("many lines are written in order") {
  std::vector<int> values(100'000);
  std::iota(values.begin(), values.end(), -5);
  std::string expected;
  for (const int value : values) expected += std::to_string(value) + "\n";
  CHECK((written_by([&](auto& file) { write_lines(file, values); }) == expected));
}

}  // namespace
}  // namespace yoke::test
