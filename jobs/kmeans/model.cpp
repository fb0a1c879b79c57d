#include "yoke/io/model_file.hpp"
#include "yoke/jobs/kmeans.hpp"

namespace yoke {
namespace {

constexpr int version = 1;

}  // namespace

KMeansModel KMeansModel::load(const std::string& path) {
  const ModelFile file = ModelFile::load(path, "kmeans", version);
  KMeansModel model{file.matrix("centres"), file.strings("names"), file.strings("columns")};
  if (const auto range = file.matrix("features").values(); range.size() == 2) {
    model.features = {static_cast<int>(range[0]), static_cast<int>(range[1])};
  }
  return model;
}

void KMeansModel::write(OutputFile& file) const {
  ModelFile model("kmeans", version);
  model.put("centres", centres);
  model.put("names", names);
  model.put("columns", columns);
  model.put("features",
            features ? Matrix<double>{{double(features->first), double(features->count)}} : Matrix<double>());
  model.write(file);
}

}  // namespace yoke
