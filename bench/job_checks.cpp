#include <fmt/core.h>

#include "bench/checks.hpp"
#include "bench/samples.hpp"
#include "bench/small_jobs.hpp"
#include "yoke/jobs/kmeans.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {
namespace {

constexpr int row_columns = 64;
/// Float sums differ between devices by their order alone.
constexpr double rounding = 1e-9;

std::vector<double> weighted_sums(const Dataset<Dense<float>>& rows) {
  auto weigh = [](auto ctx, auto row) { ctx.emit(cast<std::int64_t>(dot(row, row)) * (ctx.index() % 1000)); };
  return {static_cast<double>(rows.map(weigh).reduce(sum<std::int64_t>))};
}

std::vector<double> two_passes(const Engine& engine, std::int64_t rows) {
  const auto cached = engine.from(small_integers(rows, row_columns)).cache();
  const std::vector<double> first = weighted_sums(cached);
  return flatten(first, weighted_sums(cached));
}

/// Breaks the promise of cache() for a device alone: only if that kept its copy is its second answer still the host's.
std::vector<double> reused(const Engine& engine, std::int64_t rows) {
  Matrix<float> numbers = small_integers(rows, row_columns);
  const auto cached = engine.from(numbers).cache();
  const std::vector<double> first = weighted_sums(cached);
  if (!engine.kernels().empty()) std::ranges::fill(numbers.values(), 0.0F);
  return flatten(first, weighted_sums(cached));
}

/// Tables and broadcasts of different sizes take different kernels.
Check kmeans_iteration(std::int64_t rows, int columns, int k) {
  const Blobs blobs{columns, k, 4, 0};
  auto run = [=](const Engine& engine) {
    const KMeansResult result = kmeans(engine.from(blobs.rows(0, std::max<std::int64_t>(rows, k))).cache(),
                                       {.k = k, .start = Matrix<double>(blobs.rows(0, k)), .max_iterations = 1});
    return flatten(result.sizes, result.inertia);
  };
  return {fmt::format("kmeans of {} columns, k = {}", columns, k), run, rounding};
}

}  // namespace

std::vector<Check> job_checks(std::int64_t rows) {
  const std::int64_t wide_rows = std::max<std::int64_t>(rows / 4, 1024);
  const std::int64_t bytes = wide_rows * row_columns * std::int64_t{sizeof(float)};
  std::vector<Check> checks{
      {.name = "data beyond device memory",
       .run = [=](const Engine& engine) { return two_passes(engine, wide_rows); },
       .device_memory = bytes / 3},
      {.name = "resident data reused",
       .run = [=](const Engine& engine) { return reused(engine, wide_rows); },
       .device_memory = 16 * bytes},
      kmeans_iteration(rows, 3, 8),
      kmeans_iteration(rows / 8, 16, 64),
      kmeans_iteration(rows / 64, 128, 16),
  };
  for (const SmallJob& job : small_jobs({16}, {3}, rows)) checks.push_back({job.name(), job.run, rounding});
  return checks;
}

}  // namespace yoke::bench
