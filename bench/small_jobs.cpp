#include "bench/small_jobs.hpp"

#include <fmt/core.h>

#include "bench/workloads.hpp"
#include "yoke/jobs/bayes.hpp"
#include "yoke/jobs/kmeans.hpp"
#include "yoke/jobs/pagerank.hpp"
#include "yoke/jobs/wordcount.hpp"

namespace yoke::bench {
namespace {

using Answer = std::vector<double>;

template <class T>
Answer cluster(const Engine& engine, const Blobs& blobs, std::int64_t rows, int iterations) {
  const auto points = engine.from(Matrix<T>(blobs.rows(0, rows))).cache();
  const KMeansResult result = kmeans(points, {.k = blobs.clusters, .max_iterations = iterations, .tolerance = 0});
  Answer answer(blobs.clusters);
  kmeans_predict(points, result.centres).for_each([&](int label) { ++answer[label]; });
  answer.push_back(result.inertia);
  return answer;
}

void add_kmeans(std::vector<SmallJob>& jobs, const Blobs& blobs, std::int64_t rows, int iterations) {
  for (const auto& [type, run] : {std::pair("floats", &cluster<float>), {"doubles", &cluster<double>}}) {
    jobs.push_back({"kmeans", fmt::format("{} x {} {}", rows, blobs.columns, type),
                    [=, run = run](const Engine& engine) { return run(engine, blobs, rows, iterations); }});
  }
}

/// Ids that lie far apart are numbered by hashing, and others through an array.
template <class E>
Answer rank(const Engine& engine, std::int64_t count) {
  Answer answer;
  for (const std::int64_t spacing : {1, 1000}) {
    std::vector<E> edges(count);
    for (std::int64_t i = 0; i < std::ssize(edges); ++i) {
      const auto [source, target] = Rmat{256, 0}.edge(i);
      edges[i].source = source * spacing;
      edges[i].target = target * spacing;
      if constexpr (std::is_same_v<E, WeightedEdge>) edges[i].weight = static_cast<double>(1 + i % 3);
    }
    pagerank(engine, engine.from(edges), {.max_iterations = 3}).ranks.for_each([&](const VertexValue& vertex) {
      answer.push_back(vertex.value);
    });
  }
  return answer;
}

template <class Example>
Answer classify(const Dataset<Example>& examples, const std::vector<BayesKind>& kinds) {
  Answer answer;
  for (const BayesKind kind : kinds) {
    const BayesModel model = bayes_train(examples, {.kind = kind});
    answer.insert(answer.end(), model.statistics.values().begin(), model.statistics.values().end());
    answer.push_back(bayes_confusion(bayes_predict(examples, model), model).accuracy());
  }
  return answer;
}

Answer classify_rows(const Engine& engine, int classes, int count) {
  using enum BayesKind;
  const auto rows = labelled_rows({200, 10, classes, 0}, std::max(count, 30 * classes));
  return classify(engine.from(rows), {Multinomial, Bernoulli, Complement, Gaussian});
}

Answer classify_texts(const Engine& engine, int classes, int count) {
  using enum BayesKind;
  const auto lines = lines_of({200, 0}, std::max(count, classes));
  std::vector<std::string> labels;
  for (int label = 0; label < classes; ++label) labels.push_back(std::to_string(label));
  std::vector<LabelledText> texts;
  for (const Text& line : lines) texts.push_back({labels[texts.size() % classes], line});
  return classify(engine.from(texts), {Multinomial, Bernoulli, Complement});
}

Answer count_words(const Engine& engine, int count) {
  const auto lines = lines_of({500, 0}, count);
  Answer counts;
  wordcount(engine.from(lines)).for_each([&](const WordCount& word) {
    counts.push_back(static_cast<double>(word.value));
  });
  return counts;
}

}  // namespace

std::vector<SmallJob> small_jobs(const std::vector<int>& columns, const std::vector<int>& classes,
                                 std::int64_t points) {
  std::vector<SmallJob> jobs;
  const auto lines = static_cast<int>(std::min<std::int64_t>(points / 10, 500));
  for (const int count : columns) add_kmeans(jobs, {count, 4, 1, 0}, points, 2);
  jobs.push_back({"pagerank", "unweighted", [=](const Engine& engine) { return rank<Edge>(engine, 4 * lines); }});
  jobs.push_back({"pagerank", "weighted", [=](const Engine& engine) { return rank<WeightedEdge>(engine, 4 * lines); }});
  for (const int count : classes) {
    jobs.push_back({"bayes", fmt::format("rows of {} classes", count),
                    [=](const Engine& engine) { return classify_rows(engine, count, lines); }});
    jobs.push_back({"bayes", fmt::format("texts of {} classes", count),
                    [=](const Engine& engine) { return classify_texts(engine, count, lines); }});
  }
  jobs.push_back({"wordcount", "", [=](const Engine& engine) { return count_words(engine, lines); }});
  return jobs;
}

std::vector<SmallJob> tuning_jobs(const std::vector<int>& columns) {
  constexpr std::int64_t numbers = 1 << 24;
  std::vector<SmallJob> jobs;
  // Blobs this wide overlap, so the centres keep moving.
  for (const int count : columns) {
    add_kmeans(jobs, {count, 64, 20, 0}, std::clamp<std::int64_t>(numbers / count, 1024, 1 << 21), 100);
  }
  return jobs;
}

}  // namespace yoke::bench
