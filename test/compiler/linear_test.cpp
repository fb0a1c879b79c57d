#include "yoke/linear.hpp"

#include <random>

#include "support/backends.hpp"
#include "yoke/structs.hpp"

namespace yoke::test {
namespace {

constexpr int first_index = 3;

/// Sparse vectors of up to three batches, with zeros and with indices that have no row.
struct Products {
  Products(int columns, double spread) : weights(300, columns), biases(columns), indices(150), values(150) {
    std::mt19937 random(columns);
    std::normal_distribution normal;
    for (std::int64_t j = 0; j < weights.rows(); ++j) {
      // Classes differ by `spread`, but for one feature, which sets the size of the screen's steps.
      for (const double common = normal(random); double& weight : weights[j]) {
        weight = common + (j == 7 ? 1 : spread) * normal(random);
      }
    }
    for (double& bias : biases) bias = spread * normal(random);
    for (int i = 0; i < std::ssize(indices); ++i) {
      for (int index = 0; index < 310; ++index) {
        if (int(random() % 310) >= i) continue;
        indices[i].push_back(index);
        values[i].push_back(random() % 8 == 0 ? 0 : normal(random));
      }
      vectors.push_back({{indices[i].data(), int(indices[i].size())}, {values[i].data(), int(values[i].size())}});
    }
  }

  Matrix<double> products() const {
    Matrix<double> products(std::ssize(vectors), weights.columns());
    for (int i = 0; i < products.rows(); ++i) {
      for (std::size_t at = 0; at < indices[i].size(); ++at) {
        const int j = indices[i][at] - first_index;
        if (j < 0 || j >= weights.rows() || values[i][at] == 0) continue;
        for (int c = 0; c < weights.columns(); ++c) products[i][c] += values[i][at] * weights[j][c];
      }
    }
    return products;
  }

  std::vector<int> winners() const {
    std::vector<int> winners(vectors.size(), -1);
    const Matrix<double> all = products();
    for (int i = 0; i < all.rows(); ++i) {
      double highest = -HUGE_VAL;
      for (int c = 0; c < all.columns(); ++c) {
        if (!(all[i][c] + biases[c] > highest)) continue;
        highest = all[i][c] + biases[c];
        winners[i] = c;
      }
    }
    return winners;
  }

  void check_products(const Engine& engine) const {
    auto multiply = [](auto ctx, auto x, auto matrix) {
      auto sums = ctx.array(matrix.columns(), 0.0);
      yoke::add_product(ctx, sums, x, matrix, first_index);
      ctx.emit(sums);
    };
    const auto found = engine.from(vectors).map(multiply, broadcast(weights));
    CHECK(found.to_dataset<Dense<double>>(Layout::of_row<double>(weights.columns())).collect() == products());
  }

  void check_winners(const Engine& engine) const {
    auto classify = [](auto ctx, auto x, auto classifier) {
      auto entries = [&](const auto& visit) {
        const auto& [places, numbers] = x;
        for (auto i : ctx.range(places.size())) visit(places[i] - first_index, numbers[i]);
      };
      const auto of_row = yoke::highest_score(ctx, x, classifier, first_index);
      return yoke::select(of_row == yoke::highest_score(ctx, entries, classifier), of_row, -2);
    };
    const LinearClassifier classifier(engine, weights, biases);
    CHECK(engine.from(vectors).transform(classify, broadcast(classifier)).collect() == winners());
  }

  Matrix<double> weights;
  std::vector<double> biases;
  std::vector<std::vector<int>> indices;
  std::vector<std::vector<double>> values;
  std::vector<SparseRow<double>> vectors;
};

TEST_CASE("linear scores have the bits of a plain loop at every width") {
  const Engine engine(host().options);
  for (const int columns : {1, 2, 3, 5, 8, 9, 16, 17, 20, 33, 41, 47, 81, 130}) {
    CAPTURE(columns);
    Products(columns, 1).check_products(engine);
    for (const double spread : {1.0, 1e-3, 1e-4, 1e-9, 0.0}) Products(columns, spread).check_winners(engine);
  }
}

TEST_CASE("linear scores are the same on every device") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  const Engine engine(backend.options);
  const Products products(20, 1e-4);
  products.check_products(engine);
  products.check_winners(engine);
  require_ran_on(backend, engine);
}

TEST_CASE("the highest score holds at the ends of the range of doubles") {
  const Engine engine(host().options);
  const double extreme = GENERATE(1e-320, 1e-44, 1e39, 1e300, HUGE_VAL, -HUGE_VAL, NAN);
  CAPTURE(extreme);
  Products products(12, 1);
  SECTION("values") {
    std::ranges::fill(products.biases, 0);
    for (auto& values : products.values) std::ranges::for_each(values, [&](double& value) { value *= extreme; });
  }
  SECTION("a weight") { products.weights[20][5] = extreme; }
  SECTION("a row") { std::ranges::fill(products.weights[20], extreme); }
  SECTION("a bias") { products.biases[5] = extreme; }
  products.check_winners(engine);
}

TEST_CASE("a linear classifier needs a bias for each class") {
  CHECK_THROWS_AS(LinearClassifier(Engine(host().options), Matrix<double>(2, 3), {0, 0}), UsageError);
}

}  // namespace
}  // namespace yoke::test
