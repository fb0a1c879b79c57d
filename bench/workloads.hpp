#pragma once

// What `yoke bench` times.

#include "bench/samples.hpp"
#include "yoke/benchmark.hpp"
#include "yoke/io/labelled.hpp"

namespace yoke::bench {

Collected<LabelledRow> labelled_rows(const Documents& documents, std::int64_t rows);
Collected<Text> lines_of(const Prose& prose, std::int64_t lines);

/// Lloyd iterations from the first k rows, also timed in a hand-written version.
Benchmark time_kmeans(const Blobs& blobs, std::int64_t rows, int iterations, const BenchmarkOptions& options);

/// Indexing the edges, then `steps` steps.
Benchmark time_pagerank(const Rmat& graph, std::int64_t edges, int steps, const BenchmarkOptions& options);

/// Multinomial training, then prediction of the same rows.
Benchmark time_bayes(const Documents& documents, std::int64_t rows, const BenchmarkOptions& options);

Benchmark time_wordcount(const Prose& prose, std::int64_t lines, const BenchmarkOptions& options);

/// A histogram of escape times over a square of about `pixels` pixels: a loop of unequal length, as a user would write
/// it.
Benchmark time_mandelbrot(std::int64_t pixels, const BenchmarkOptions& options);

}  // namespace yoke::bench
