// Yoke's side of the rows of bench/peers.py that go through the library, on the public API alone. Each job prints its
// seconds and a checksum as JSON, as does its namesake in bench/peer_jobs.py.

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <yoke/jobs/bayes.hpp>
#include <yoke/stopwatch.hpp>
#include <yoke/yoke.hpp>

namespace {

/// `path` holds LIBSVM lines with whole numbers as labels.
template <yoke::BayesKind kind = yoke::BayesKind::Multinomial, bool with_probabilities = false>
void bayes(const yoke::Engine& engine, const std::string& path) {
  const auto examples = yoke::read_labelled_rows(engine, {.paths = {path}}).rows.cache();

  const yoke::Stopwatch fitting;
  const yoke::BayesModel model = yoke::bayes_train(examples, {kind});
  const double fit = fitting.seconds();
  const yoke::Stopwatch predicting;
  const auto predictions = yoke::bayes_predict(examples, model, with_probabilities);
  const double predict = predicting.seconds();

  std::int64_t row = 0;
  std::int64_t checksum = 0;
  predictions.for_each([&](const auto& one) { checksum += ++row * std::stoi(model.classes[one.predicted]); });
  fmt::print("{{\"fit\": {}, \"predict\": {}, \"checksum\": [{}, {}]}}\n", fit, predict, row, checksum);
}

struct Record {
  std::int64_t key;
  double value;
};

/// `path` holds the records' bytes. Their values are whole numbers, so sums are exact in any order.
void sum_by_key(const yoke::Engine& engine, const std::string& path) {
  std::vector<Record> records(std::filesystem::file_size(path) / sizeof(Record));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(records.data()), static_cast<std::streamsize>(records.size() * sizeof(Record)));

  auto by_key = [](auto ctx, auto record) {
    const auto& [key, value] = record;
    ctx.emit(key, value);
  };
  const yoke::Stopwatch watch;
  const auto sums = engine.from(records).map(by_key).reduce_by_key<std::int64_t>(yoke::sum<double>);
  const double seconds = watch.seconds();

  std::uint64_t checksum = 0;
  sums.for_each([&](const auto& sum) {
    checksum += static_cast<std::uint64_t>(sum.key) * static_cast<std::uint64_t>(sum.value);
  });
  fmt::print("{{\"seconds\": {}, \"checksum\": [{}, {}]}}\n", seconds, sums.size(), checksum);
}

struct Sale {
  yoke::Text customer;
  double amount;
};

struct Spending {
  std::int64_t count;
  double sum;
  double min;
  double max;
};

/// `path` is a CSV with the columns customer and amount, among others.
void customers(const yoke::Engine& engine, const std::string& path) {
  auto by_customer = [](auto ctx, auto sale) {
    const auto& [customer, amount] = sale;
    ctx.emit(customer, yoke::make<Spending>(1, amount, amount, amount));
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto merge = yoke::combiner(Spending{0, 0, infinity, -infinity}, [](auto a, auto b) {
    const auto& [count_a, sum_a, min_a, max_a] = a;
    const auto& [count_b, sum_b, min_b, max_b] = b;
    return yoke::make<Spending>(count_a + count_b, sum_a + sum_b, yoke::min(min_a, min_b), yoke::max(max_a, max_b));
  });
  const yoke::Stopwatch watch;
  const auto spending =
      yoke::read_csv<Sale>(engine, {path}, {"customer", "amount"}).map(by_customer).reduce_by_key<yoke::Text>(merge);
  const double seconds = watch.seconds();

  Spending checksum{};
  spending.for_each([&](const auto& one) {
    checksum.count += one.value.count * one.key.size();
    checksum.sum += one.value.sum * static_cast<double>(one.value.count);
    checksum.min += one.value.min;
    checksum.max += one.value.max;
  });
  fmt::print("{{\"seconds\": {}, \"checksum\": [{}, {}, {}, {}, {}]}}\n", seconds, spending.size(), checksum.count,
             checksum.sum, checksum.min, checksum.max);
}

void time_writing(const auto& table) {
  std::filesystem::remove("ours.csv");
  const yoke::Stopwatch watch;
  yoke::OutputFile file("ours.csv");
  yoke::write_csv(file, table);
  file.commit();
  fmt::print("{{\"seconds\": {}}}\n", watch.seconds());
}

void copy_sales(const yoke::Engine& engine, const std::string& path) {
  time_writing(yoke::read_csv<Sale>(engine, {path}, {"customer", "amount"}).cache());
}

void copy_points(const yoke::Engine& engine, const std::string& path) { time_writing(engine.read_dense<float>(path)); }

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, decltype(&customers)> jobs{
      {"bayes", bayes<>},
      {"bayes_probabilities", bayes<yoke::BayesKind::Multinomial, true>},
      {"bayes_bernoulli", bayes<yoke::BayesKind::Bernoulli>},
      {"bayes_gaussian", bayes<yoke::BayesKind::Gaussian>},
      {"copy_sales", copy_sales},
      {"copy_points", copy_points},
      {"sum_by_key", sum_by_key},
      {"customers", customers}};
  if (argc != 4 || !jobs.contains(argv[1])) {
    fmt::print(stderr, "usage: library_bench JOB THREADS FILE\n");
    return 2;
  }
  jobs.at(argv[1])(yoke::Engine({.threads = std::stoi(argv[2])}), argv[3]);
} catch (const std::exception& error) {
  fmt::print(stderr, "library_bench: {}\n", error.what());
  return 1;
}
