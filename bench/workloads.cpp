#include "bench/workloads.hpp"

#include <fmt/core.h>

#include "bench/handwritten_kmeans.hpp"
#include "yoke/jobs/bayes.hpp"
#include "yoke/jobs/kmeans.hpp"
#include "yoke/jobs/pagerank.hpp"
#include "yoke/jobs/wordcount.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {

Collected<LabelledRow> labelled_rows(const Documents& documents, std::int64_t rows) {
  auto write_row = [&](HostContext auto ctx, std::int64_t number) {
    std::vector<int> indices;
    std::vector<double> counts;
    const std::string label = std::to_string(documents.document(number, [&](int index, int count) {
      indices.push_back(index);
      counts.push_back(count);
    }));
    ctx.emit(LabelledRow{label, {{indices.data(), documents.non_zeros}, {counts.data(), documents.non_zeros}}});
  };
  return Engine({.device = "host"}).range(rows).map(write_row).to_dataset<LabelledRow>().collect();
}

Collected<Text> lines_of(const Prose& prose, std::int64_t lines) {
  auto write_line = [&](HostContext auto ctx, std::int64_t number) {
    std::string line;
    prose.append_line(number, line);
    ctx.emit(line);
  };
  return Engine({.device = "host"}).range(lines).map(write_line).to_dataset<Text>().collect();
}

Benchmark time_kmeans(const Blobs& blobs, std::int64_t rows, int iterations, const BenchmarkOptions& options) {
  const Matrix<float> points = blobs.rows(0, rows);
  const Matrix<float> start = blobs.rows(0, blobs.clusters);
  const KMeansOptions settings{
      .k = blobs.clusters, .start = Matrix<double>(start), .max_iterations = iterations, .tolerance = 0};
  int threads = 0;
  int iterations_run = 0;
  auto prepare = [&](const Engine& engine) -> Benchmark::Job {
    threads = engine.threads();
    return [&, cached = engine.from(points).cache()] {
      const KMeansResult result = kmeans(cached, settings);
      iterations_run = static_cast<int>(result.iteration_seconds.size());
      return Benchmark::Answer{result.inertia};
    };
  };
  Benchmark timed = benchmark(fmt::format("k-means: {} x {} floats, k = {}, up to {} iterations", rows, blobs.columns,
                                          blobs.clusters, iterations),
                              prepare, options);
  timed.add_reference(
      "hand-written", "SIMD and TBB, in float alone",
      [&] { return Benchmark::Answer{handwritten_kmeans(points, start, iterations_run, threads)}; }, 1e-3);
  return timed;
}

Benchmark time_pagerank(const Rmat& graph, std::int64_t edges, int steps, const BenchmarkOptions& options) {
  std::vector<Edge> list(edges);
  for (std::int64_t i = 0; i < edges; ++i) list[i] = graph.edge(i);
  auto prepare = [&](const Engine& engine) -> Benchmark::Job {
    return [=, cached = engine.from(list).cache()] {
      Benchmark::Answer ranks;
      pagerank(engine, cached, {.max_iterations = steps, .tolerance = 0})
          .ranks.for_each([&](const VertexValue& vertex) { ranks.push_back(vertex.value); });
      return ranks;
    };
  };
  return benchmark(fmt::format("PageRank: {} R-MAT edges, indexed and ranked in {} steps", edges, steps), prepare,
                   options);
}

Benchmark time_bayes(const Documents& documents, std::int64_t rows, const BenchmarkOptions& options) {
  const auto examples = labelled_rows(documents, rows);
  auto prepare = [&](const Engine& engine) -> Benchmark::Job {
    return [cached = engine.from(examples).cache()] {
      const BayesModel model = bayes_train(cached);
      return Benchmark::Answer{bayes_confusion(bayes_predict(cached, model), model).accuracy()};
    };
  };
  return benchmark(fmt::format("naive Bayes: {} rows of {} counts, fitted and predicted", rows, documents.non_zeros),
                   prepare, options);
}

Benchmark time_wordcount(const Prose& prose, std::int64_t lines, const BenchmarkOptions& options) {
  const auto text = lines_of(prose, lines);
  auto prepare = [&](const Engine& engine) -> Benchmark::Job {
    return [cached = engine.from(text).cache()] {
      Benchmark::Answer counts;
      wordcount(cached).for_each([&](const WordCount& word) { counts.push_back(static_cast<double>(word.value)); });
      return counts;
    };
  };
  return benchmark(fmt::format("word count: {} lines of 12 words", lines), prepare, options);
}

Benchmark time_mandelbrot(std::int64_t pixels, const BenchmarkOptions& options) {
  constexpr int most_steps = 255;
  const auto side = static_cast<int>(std::sqrt(static_cast<double>(pixels)));
  auto escape_time = [=](auto ctx, auto pixel) {
    const auto real = yoke::cast<float>(pixel % side) * (2.6F / static_cast<float>(side)) - 2;
    const auto imaginary = yoke::cast<float>(pixel / side) * (2.6F / static_cast<float>(side)) - 1.3F;
    auto x = ctx.var(0.0F);
    auto y = ctx.var(0.0F);
    for (auto step : ctx.range(most_steps)) {
      if (x * x + y * y > 4) return ctx.emit(step, 1);
      const auto next_x = x * x - y * y + real;
      y = 2 * x * y + imaginary;
      x = next_x;
    }
    ctx.emit(most_steps, 1);
  };
  auto prepare = [&](const Engine& engine) -> Benchmark::Job {
    return [=] {
      return engine.range(std::int64_t{side} * side).map(escape_time).reduce_to_index(most_steps + 1, sum<double>);
    };
  };
  return benchmark(fmt::format("Mandelbrot histogram: {0} x {0} pixels, up to {1} steps", side, most_steps), prepare,
                   options);
}

}  // namespace yoke::bench
