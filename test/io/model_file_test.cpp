#include "yoke/io/model_file.hpp"

#include "support/files.hpp"

namespace yoke::test {
namespace {

const Matrix<double> centroids{{1, 2.5}, {-3, 1e300}};
const std::vector<std::string> names{"x", "", "two\nlines"};

std::string save_model(const TempDir& folder) {
  ModelFile model("kmeans", 2);
  model.put("centroids", centroids);
  model.put("names", names);
  OutputFile file(folder.path("model"));
  model.write(file);
  file.commit();
  return folder.path("model");
}

TEST_CASE("a model reads back as it was written") {
  const TempDir folder;
  const auto model = ModelFile::load(save_model(folder), "kmeans", 3);
  CHECK(model.version() == 2);
  CHECK(model.matrix("centroids") == centroids);
  CHECK(model.strings("names") == names);
  CHECK_THROWS_WITH(model.matrix("names"), ContainsSubstring("no section 'names'"));
}

TEST_CASE("a file that is not the expected model is refused by name") {
  const TempDir folder;
  const std::string path = save_model(folder);
  CHECK_THROWS_WITH(ModelFile::load(path, "bayes", 2), ContainsSubstring("a kmeans model, not a bayes model"));
  CHECK_THROWS_WITH(ModelFile::load(path, "kmeans", 1), ContainsSubstring("version 2"));
  CHECK_THROWS_WITH(ModelFile::load(folder.write("a.csv", "1,2\n"), "kmeans", 2),
                    ContainsSubstring("not a Yoke model"));
}

TEST_CASE("a model with any byte changed or cut off is refused") {
  const TempDir folder;
  const std::string sound = read_file(save_model(folder));
  for (std::size_t i = 0; i < sound.size(); ++i) {
    std::string changed = sound;
    changed[i] ^= 0x40;
    CHECK_THROWS_AS(ModelFile::load(folder.write("changed", changed), "kmeans", 2), InputError);
    CHECK_THROWS_AS(ModelFile::load(folder.write("cut", sound.substr(0, i)), "kmeans", 2), InputError);
  }
}

}  // namespace
}  // namespace yoke::test
