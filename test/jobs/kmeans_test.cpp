#include "yoke/jobs/kmeans.hpp"

#include <cmath>
#include <set>

#include "support/backends.hpp"
#include "support/files.hpp"
#include "yoke/io/output.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {
namespace {

using Sizes = std::vector<std::int64_t>;
using Labels = std::vector<int>;

template <class T = double>
KMeansResult cluster(const Backend& backend, const Matrix<T>& points, const KMeansOptions& options) {
  const Engine engine(backend.options);
  KMeansResult result = kmeans(engine.from(points).cache(), options);
  require_ran_on(backend, engine);
  return result;
}

Matrix<double> read_points(const TableInput& input) {
  return std::get<Dataset<Dense<double>>>(read_table(Engine({.device = "host"}), input).rows).collect();
}

Matrix<double> rows_of(const Matrix<double>& points, const std::vector<int>& rows) {
  Matrix<double> chosen(std::ssize(rows), points.columns());
  for (std::size_t i = 0; i < rows.size(); ++i) std::ranges::copy(points[rows[i]], chosen[i].begin());
  return chosen;
}

/// Cubes of side 1 whose middles lie `gap` apart along a diagonal.
Matrix<float> blobs(std::int64_t points, int columns, int count, float gap) {
  Matrix<float> rows(points, columns);
  for (std::int64_t i = 0; i < points * columns; ++i) {
    rows.data()[i] = random_uniform<float>(7, i) + gap * static_cast<float>(i / columns % count);
  }
  return rows;
}

struct Assignment {
  Labels labels;
  double inertia = 0;
};

Assignment assign_serially(const Matrix<double>& points, const Matrix<double>& centres) {
  Assignment result;
  for (std::int64_t i = 0; i < points.rows(); ++i) {
    std::vector<double> distances(centres.rows());
    for (std::int64_t c = 0; c < centres.rows(); ++c) {
      for (int j = 0; j < points.columns(); ++j) distances[c] += std::pow(points[i][j] - centres[c][j], 2);
    }
    const auto least = std::ranges::min_element(distances);
    result.labels.push_back(static_cast<int>(least - distances.begin()));
    result.inertia += *least;
  }
  return result;
}

Matrix<double> lloyd_serially(const Matrix<double>& points, Matrix<double> centres, int iterations) {
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Labels labels = assign_serially(points, centres).labels;
    centres = Matrix<double>(centres.rows(), centres.columns());
    for (std::int64_t i = 0; i < points.rows(); ++i) {
      for (int j = 0; j < points.columns(); ++j) centres[labels[i]][j] += points[i][j];
    }
    for (int c = 0; c < centres.rows(); ++c) {
      for (double& sum : centres[c]) sum /= static_cast<double>(std::ranges::count(labels, c));
    }
  }
  return centres;
}

TEST_CASE("iris gives its published inertia", "[kmeans]") {
  const auto path = reference_data("sklearn/iris.csv");
  if (!path) return;
  const Backend backend = GENERATE(from_range(backends()));
  const Matrix<double> points = read_points({.paths = {*path}, .columns = {"1-4"}, .header = true});
  const KMeansResult result = cluster(backend, points, {.k = 3, .start = rows_of(points, {0, 50, 100})});
  CHECK(result.inertia == Approx(78.851441).epsilon(1e-8));
  CHECK(result.sizes == Sizes{50, 62, 38});
  CHECK(result.converged);
  CHECK(cluster(backend, points, {.k = 3, .restarts = 20}).inertia == Approx(78.851441).epsilon(1e-8));
}

TEST_CASE("Spark's sample points give its inertia", "[kmeans]") {
  const auto path = reference_data(GENERATE("spark/kmeans_data.txt", "spark/sample_kmeans_data.txt"));
  if (!path) return;
  const Backend backend = GENERATE(from_range(backends()));
  CHECK(cluster(backend, read_points({{*path}}), {.k = 2}).inertia == Approx(0.12).epsilon(1e-12));
}

TEST_CASE("small inputs that other systems get wrong", "[kmeans]") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);

  SECTION("fewer distinct points than k") {
    const auto init = GENERATE(KMeansOptions::Init::PlusPlus, KMeansOptions::Init::Random);
    const KMeansResult result = cluster(backend, {{0}, {0}, {0}, {5}, {5}}, {.k = 3, .init = init});
    CHECK(std::set(result.centres.values().begin(), result.centres.values().end()) == std::set{0.0, 5.0});
    CHECK(result.inertia == 0);
    CHECK(result.distinct_points == 2);
  }
  SECTION("points far from the origin") {
    const double x = GENERATE(20000.0, 1700000000.0);
    const KMeansResult result = cluster(backend, {{x}, {x}, {x + 1}, {x + 1}}, {.k = 2, .start = {{{x}, {x + 1}}}});
    CHECK(result.labels.collect() == Labels{0, 0, 1, 1});
    CHECK(result.inertia == 0);
  }
  SECTION("labels belong to the final centres") {
    const KMeansResult result =
        cluster(backend, {{0}, {2}, {3}, {10}}, {.k = 2, .start = Matrix<double>{{0}, {2}}, .max_iterations = 1});
    CHECK(result.centres == Matrix<double>{{0}, {5}});
    CHECK(result.labels.collect() == Labels{0, 0, 1, 1});
    CHECK(result.inertia == 33);
    CHECK_FALSE(result.converged);
  }
  SECTION("a cluster that starts empty takes the farthest point") {
    const KMeansResult result = cluster(backend, {{0}, {1}, {2}, {50}}, {.k = 2, .start = Matrix<double>{{1}, {1000}}});
    CHECK(result.centres == Matrix<double>{{1}, {50}});
  }
}

TEST_CASE("ties fall the same way on any threads and devices", "[kmeans]") {
  const Matrix<double> square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const KMeansOptions options{.k = 2, .seed = GENERATE(0U, 1U, 2U)};
  const Labels expected = cluster(host(), square, options).labels.collect();
  for (Backend backend : backends()) {
    backend.options.threads = backend.options.split_records = 1;
    CHECK(cluster(backend, square, options).labels.collect() == expected);
  }
  CHECK(kmeans(Engine({.device = "host," + device_kind()}).from(square), options).labels.collect() == expected);
}

TEST_CASE("bad points and options are refused by name", "[kmeans]") {
  const Engine engine(GENERATE(from_range(backends())).options);
  const auto points = engine.from(Matrix<double>{{1, 1}, {2, 2}});
  CHECK_THROWS_WITH(kmeans(points, {.k = 3}), ContainsSubstring("k is 3") && ContainsSubstring("2 points"));
  CHECK_THROWS_WITH(kmeans(engine.from(Matrix<double>{{0, 0}, {1, NAN}, {9, 9}}), {.k = 2}),
                    ContainsSubstring("point 2, column 2"));
  CHECK_THROWS_WITH(kmeans(engine.from(Matrix<double>{{INFINITY, 0}, {1, 1}}), {.k = 2}),
                    ContainsSubstring("point 1, column 1"));
  CHECK_THROWS_AS(kmeans(engine.from(Matrix<double>(0, 2)), {.k = 1}), InputError);
  CHECK_THROWS_AS(kmeans(points, {.k = 2, .start = Matrix<double>{{1, 1}}}), InputError);
  CHECK_THROWS_AS(kmeans(points, {.k = 1, .start = Matrix<double>{{1, NAN}}}), UsageError);
  CHECK_THROWS_AS(kmeans_predict(points, {{1, 2, 3}}), InputError);
  CHECK_THROWS_AS(kmeans(points, {.k = 0}), UsageError);
  CHECK_THROWS_AS(kmeans(points, {.k = 1, .restarts = 0}), UsageError);
  CHECK_THROWS_AS(kmeans(points, {.k = 1, .tolerance = -1}), UsageError);
}

TEST_CASE("odd sizes agree with a serial Lloyd", "[kmeans]") {
  const auto [count, k] = GENERATE(table<int, int>({{1003, 10}, {67, 3}, {331, 37}}));
  const Matrix<float> points = blobs(count, 7, k, 0.1F);
  const Matrix<double> exact(points);
  std::vector<int> first(k);
  std::iota(first.begin(), first.end(), 0);
  const Matrix<double> centres = lloyd_serially(exact, rows_of(exact, first), 5);
  const Assignment expected = assign_serially(exact, centres);

  for (const Backend& backend : backends()) {
    CAPTURE(backend, count, k);
    const KMeansResult result =
        cluster(backend, points, {.k = k, .start = rows_of(exact, first), .max_iterations = 5, .tolerance = 0});
    CHECK(result.labels.collect() == expected.labels);
    CHECK(result.inertia == Approx(expected.inertia).epsilon(1e-12));
    CHECK(std::ranges::equal(result.centres.values(), centres.values(),
                             [](double a, double b) { return std::abs(a - b) < 1e-12; }));
  }
}

TEST_CASE("one device gives the same bits at any thread count and split size", "[kmeans]") {
  Backend backend = GENERATE(from_range(backends()));
  const Matrix<float> points = blobs(20'011, 7, 10, 0.1F);
  const KMeansOptions options{.k = 10, .init = KMeansOptions::Init::Random, .max_iterations = 4};
  const KMeansResult expected = cluster(backend, points, options);
  for (const auto& [threads, split_records] : {std::pair(1, 0), {1, 1}, {2, 1000}, {0, 1 << 20}}) {
    CAPTURE(backend, threads, split_records);
    backend.options.threads = threads;
    backend.options.split_records = split_records;
    const KMeansResult result = cluster(backend, points, options);
    CHECK(result.centres == expected.centres);
    CHECK(result.inertia == expected.inertia);
  }
}

TEST_CASE("the parallel start finds every one of many separate blobs", "[kmeans]") {
  const Backend backend = GENERATE(from_range(backends()));
  CHECK(cluster(backend, blobs(80'000, 7, 40, 20), {.k = 40, .max_iterations = 1}).sizes == Sizes(40, 2000));
}

TEST_CASE("a saved model predicts the training labels", "[kmeans][oclgrind]") {
  const Backend backend = GENERATE(from_range(backends()));
  const Matrix<float> points = blobs(150, 7, 4, 0.5F);
  const KMeansResult result = cluster(backend, points, {.k = 4});
  const KMeansModel saved{result.centres, {"a", "b", "c", "d", "e", "f", "g"}, {"2-8"}, FeatureRange{0, 7}};
  const TempDir folder;
  OutputFile file(folder.path("model"));
  saved.write(file);
  file.commit();

  const KMeansModel loaded = KMeansModel::load(folder.path("model"));
  CHECK(loaded.centres == saved.centres);
  CHECK(loaded.names == saved.names);
  CHECK(loaded.columns == saved.columns);
  CHECK(loaded.features.value().count == 7);
  const Engine engine(backend.options);
  CHECK(kmeans_predict(engine.from(points), loaded.centres).collect() == result.labels.collect());
  require_ran_on(backend, engine);
}

TEST_CASE("no sum stalls at 2^24", "[kmeans][large]") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine engine(backend.options);
  Matrix<float> points = Matrix<float>::uninitialised(20'000'000, 1);
  float* numbers = points.data();
  for (int i = 0; i < 20'000'000; ++i) numbers[i] = i % 2 == 0 ? -1 : 1;
  const KMeansResult result = kmeans(engine.from(points), {.k = 1, .init = KMeansOptions::Init::Random});
  CHECK(result.centres == Matrix<double>{{0}});
  CHECK(result.sizes == Sizes{20'000'000});
  CHECK(result.inertia == 20'000'000);
  require_ran_on(backend, engine);
}

TEST_CASE("points times centres may pass 2^32", "[kmeans][large]") {
  const Backend backend = GENERATE(from_range(backends()));
  constexpr int count = 70'000;
  Matrix<double> grid(count, 2);
  for (int i = 0; i < count; ++i) std::ranges::copy(std::array{i / 250, i % 250}, grid[i].begin());
  const KMeansResult result = cluster(backend, grid, {.k = count, .max_iterations = 0});
  CHECK(result.inertia == 0);
  CHECK(std::ranges::count(result.sizes, 1) == count);
}

/// 2^32 numbers: zeros, but for a 4 that ends the last row.
void require_large_stream(const Backend& backend) {
  constexpr std::int64_t rows = 1 << 24;
  constexpr int columns = 256;
  const Engine engine(backend.options);
  const auto points = engine.generate<float>(rows, columns, [](std::int64_t first, std::span<float> numbers) {
    std::memset(numbers.data(), 0, numbers.size_bytes());
    if (first * columns + std::ssize(numbers) == rows * columns) numbers.back() = 4;
  });
  Matrix<double> start(2, columns);
  start[1][columns - 1] = 3;
  const KMeansResult result = kmeans(points, {.k = 2, .start = start, .max_iterations = 0});
  CHECK(result.sizes == Sizes{rows - 1, 1});
  CHECK(result.labels.collect(rows - 2, 2) == Labels{0, 1});
  CHECK(result.inertia == 1);
  require_ran_on(backend, engine);
}

TEST_CASE("points times columns may reach 2^32", "[kmeans][large]") { require_large_stream(cpu_shape()); }

TEST_CASE("points times columns may reach 2^32 on the slower back ends", "[.exhaustive]") {
  require_large_stream(GENERATE(host(), gpu_shape()));
}

TEST_CASE("a margin is no more than the true one, and near it", "[kmeans]") {
  const Backend backend = GENERATE(from_range(backends()));
  const double offset = GENERATE(0.0, 1e9);
  Matrix<double> points(blobs(600, 5, 7, 0.5F));
  for (double& x : points.values()) x += offset;
  const Matrix<double> centres = rows_of(points, {0, 1, 2, 3, 3, 4, 5, 6, 7});
  const Engine engine(backend.options);
  auto margin_of = [](auto ctx, auto point, auto all) { return nearest_with_margin(ctx, point, all).second; };
  const std::vector<double> margins = engine.from(points).transform(margin_of, broadcast(Centres(centres))).collect();
  for (std::int64_t i = 0; i < points.rows(); ++i) {
    std::vector<double> distances;
    for (int c = 0; c < centres.rows(); ++c)
      distances.push_back(std::sqrt(squared_distance(std::as_const(points)[i], centres[c])));
    std::ranges::sort(distances);
    REQUIRE(margins[i] <= distances[1] - distances[0]);
    REQUIRE(margins[i] >= distances[1] - distances[0] - 0.02);
  }
  require_ran_on(backend, engine);
}

TEST_CASE("skipping distances changes no bit of the result", "[kmeans]") {
  Backend backend = GENERATE(host(), cpu_shape());
  backend.options.profile = EngineOptions::Profiling::Timeline;
  const Engine engine(backend.options);
  const auto points = engine.from(blobs(20'000, 32, 40, 0.6F)).cache();
  KMeansOptions options{.k = 64, .init = KMeansOptions::Init::Random, .max_iterations = 25, .tolerance = 0};
  auto skipped = [&] {
    return std::ranges::count_if(engine.profile().jobs, [](const Profile::Job& job) {
      return job.functor.find("settle") != std::string::npos && job.records > 1024 && job.records < 15'000;
    });
  };
  options.algorithm = KMeansOptions::Algorithm::Lloyd;
  const KMeansResult plain = kmeans(points, options);
  CHECK(skipped() == 0);
  options.algorithm = KMeansOptions::Algorithm::Auto;
  const KMeansResult quick = kmeans(points, options);
  CHECK(skipped() > 0);
  CHECK(quick.moves == plain.moves);
  CHECK(quick.centres == plain.centres);
  CHECK(quick.labels.collect() == plain.labels.collect());
  require_ran_on(backend, engine);
}

}  // namespace
}  // namespace yoke::test
