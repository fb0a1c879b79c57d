#include "yoke/jobs/pagerank.hpp"

#include <map>
#include <random>

#include "support/backends.hpp"
#include "support/files.hpp"

namespace yoke::test {
namespace {

using Ranks = std::map<std::int64_t, double>;

Ranks ranks_of(const PageRankResult& result) {
  Ranks ranks;
  result.ranks.for_each([&](const VertexValue& vertex) { ranks[vertex.key] = vertex.value; });
  return ranks;
}

Ranks rank_file(const Engine& engine, const std::string& path, PageRankOptions options) {
  const auto [edges, facts] = read_edges<Edge>(engine, {{path}});
  const CachedEdges<Edge> cached = cache_edges(edges);
  options.declared_vertices = facts->declared_vertices();
  return std::visit([&](const auto& stored) { return ranks_of(pagerank(engine, stored, options)); }, cached);
}

/// Pushes rank along each edge, where the job pulls.
Ranks serial_pagerank(std::vector<WeightedEdge> edges, const PageRankOptions& options) {
  for (const auto [source, target, weight] : std::vector(edges)) {
    if (options.undirected && source != target) edges.push_back({target, source, weight});
  }
  Ranks out;
  for (const auto& [source, target, weight] : edges) {
    out[source] += weight;
    out[target] += 0;
  }
  Ranks jumps;
  double total = 0;
  for (const auto& [id, weight] : out) total += jumps[id] = options.personalisation.empty() ? 1 : 0;
  for (const auto& [id, weight] : options.personalisation) total += jumps[id] = weight;
  for (auto& [id, chance] : jumps) chance /= total;

  Ranks ranks = jumps;
  for (int step = 0; step < options.max_iterations; ++step) {
    Ranks next;
    double moved = 0;
    for (const auto& [source, target, weight] : edges) {
      const double share = weight == 0 ? 0 : options.damping * ranks[source] * weight / out[source];
      next[target] += share;
      moved += share;
    }
    for (const auto& [id, chance] : jumps) ranks[id] = next[id] + (1 - moved) * chance;
  }
  return ranks;
}

void require_close(const Ranks& found, const Ranks& expected, double relative, double absolute) {
  REQUIRE(found.size() == expected.size());
  for (const auto& [id, rank] : expected) {
    CAPTURE(id);
    REQUIRE(found.at(id) == Approx(rank).epsilon(relative).margin(absolute));
  }
}

/// Lines of an id and a rank.
Ranks published(const std::string& path) {
  Ranks ranks;
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line);) {
    std::int64_t id = 0;
    if (double rank = 0; std::istringstream(line) >> id >> rank) ranks[id] = rank;
  }
  return ranks;
}

}  // namespace

TEST_CASE("PageRank of small graphs that trip other systems") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  const TempDir folder;
  const std::string banner = "%%MatrixMarket matrix coordinate pattern ";
  const std::vector<std::pair<std::string, Ranks>> cases{
      {"1 2\n", {{1, 0.350877}, {2, 0.649123}}},
      {"10 20\n20 10\n", {{10, 0.5}, {20, 0.5}}},
      {"1 4294967297\n4294967297 1\n", {{1, 0.5}, {4294967297, 0.5}}},
      {"1 1\n1 2\n2 1\n", {{1, 0.649123}, {2, 0.350877}}},
      {banner + "general\n%\n3 3 2\n2 1\n3 2\n\n", {{1, 0.474412}, {2, 0.341171}, {3, 0.184417}}},
      {banner + "symmetric\n%\n3 3 2\n2 1\n3 2\n\n", {{1, 0.256757}, {2, 0.486486}, {3, 0.256757}}},
      {banner + "general\n3 3 2\n1 2\n2 1\n", {{1, 0.465116}, {2, 0.465116}, {3, 0.069767}}},
      {banner + "general\n2 2 0\n", {{1, 0.5}, {2, 0.5}}}};
  for (const auto& [text, expected] : cases) {
    CAPTURE(text);
    require_close(rank_file(engine, folder.write("graph", text), {}), expected, 0, 2e-6);
    require_close(rank_file(engine, folder.path("graph"), {.vertex_memory = 0}), expected, 0, 2e-6);
  }

  std::vector<Edge> paths;
  for (int first = 0; first < 3000; first += 3) paths.insert(paths.end(), {{first, first + 1}, {first + 1, first + 2}});
  const Ranks ranks = ranks_of(pagerank(engine, engine.from(paths), {.tolerance = 1e-3}));
  require_close({ranks.begin(), ranks.find(3)}, {{0, 0.000184}, {1, 0.000341}, {2, 0.000474}}, 0, 1e-6);
  require_ran_on(backend, engine);
}

TEST_CASE("PageRank gives the published ranks") {
  const auto data = reference_data("");
  if (!data) return;
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  for (const std::string kind : {"directed", "undirected"}) {
    const std::string stem = *data + "ldbc/example-" + kind;
    require_close(
        rank_file(engine, stem + ".e", {.max_iterations = 2, .tolerance = 0, .undirected = kind == "undirected"}),
        published(stem + "-PR"), 1e-4, 0);
  }
  require_close(rank_file(engine, *data + "cugraph/karate.csv", {}), published(*data + "cugraph/karate.pagerank"), 1e-4,
                0);
  int matrices = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*data + "lagraph")) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".pagerank") continue;
    const Ranks expected = published(path);
    require_close(rank_file(engine, path.replace_extension(".mtx"), {}), expected, 0, 1e-4);
    ++matrices;
  }
  REQUIRE(matrices > 0);
  require_ran_on(backend, engine);
}

TEST_CASE("PageRank agrees with a serial version on random graphs, at any budget") {
  Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::int64_t stride = seed % 2 == 0 ? 1 : 1'000'000'007'000;
    auto any_id = [&] { return (static_cast<std::int64_t>(random() % (1 + random() % 600)) - 5) * stride; };
    std::vector<WeightedEdge> edges(3001);
    for (WeightedEdge& edge : edges) edge = {any_id(), any_id(), static_cast<double>(random() % 4) / 2};
    PageRankOptions options{.damping = 0.7, .max_iterations = 6, .tolerance = 0, .undirected = seed >= 2};
    if (seed % 3 == 0) options.personalisation = {{edges[7].source, 1}, {edges[9].target, 3}};

    auto run = [&](std::int64_t memory, int threads, std::int64_t split_records) {
      EngineOptions settings = backend.options;
      std::tie(settings.memory, settings.threads, settings.split_records) = std::tuple(memory, threads, split_records);
      const Engine engine(settings);
      Ranks ranks = ranks_of(pagerank(engine, engine.from(edges), options));
      require_ran_on(backend, engine);
      REQUIRE((engine.statistics().spilled_bytes > 0) == (memory > 0));
      return ranks;
    };
    const Ranks ranks = run(0, 0, 0);
    require_close(ranks, serial_pagerank(edges, options), 1e-10, 1e-16);
    REQUIRE(run(8 << 10, 1, 256) == ranks);
    options.vertex_memory = 0;
    require_close(run(8 << 10, 0, 0), ranks, 1e-10, 1e-16);
  }
}

TEST_CASE("PageRank of many vertices depends on neither the type of the ids nor their spacing") {
  std::mt19937 random(5);
  auto any_id = [&] { return static_cast<int>(random() % (1 + random() % (1 + random() % 90'000))) - 7; };
  std::vector<NarrowEdge> narrow(60'000);
  std::vector<WeightedEdge> weighted;
  for (NarrowEdge& edge : narrow) {
    edge = {any_id(), random() % 50 == 0 ? 3 : any_id()};
    weighted.push_back({edge.source, edge.target, 1});
  }
  const PageRankOptions options{.max_iterations = 3, .tolerance = 0};
  const Engine engine({.device = "host"});
  const PageRankResult result = pagerank(engine, engine.from(narrow), options);
  REQUIRE(result.ranks.size() > 20'000);
  const Ranks expected = serial_pagerank(weighted, options);
  auto is_close = [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= 1e-10 * b.second;
  };
  REQUIRE(std::ranges::equal(ranks_of(result), expected, is_close));

  const Engine other({.device = "host", .threads = 1, .memory = 200 << 10});
  for (const auto& [offset, spacing] : {std::pair(1L << 40, 1L), {0L, 1000L}, {0L, 1L << 40}}) {
    auto fill = [&, offset = offset, spacing = spacing](std::int64_t first, std::span<Edge> edges) {
      for (Edge& edge : edges) {
        const auto [source, target] = narrow[first++];
        edge = {offset + source * spacing, offset + target * spacing};
      }
    };
    const auto ranks = pagerank(other, other.generate<Edge>(std::ssize(narrow), fill), options).ranks.collect();
    REQUIRE(std::ranges::equal(ranks, result.ranks.collect(), {}, &VertexValue::value, &VertexValue::value));
  }
}

TEST_CASE("PageRank refuses what has no ranks") {
  const Engine engine({.device = "host"});
  const auto edges = engine.from(std::vector<Edge>{{1, 2}});
  REQUIRE_THROWS_AS(pagerank(engine, edges, {.damping = 1.5}), UsageError);
  REQUIRE_THROWS_WITH(pagerank(engine, engine.from(std::vector<WeightedEdge>{{1, 2, 1e-320}})),
                      ContainsSubstring("scale"));
  REQUIRE_THROWS_WITH(pagerank(engine, edges.slice(0, 0)), ContainsSubstring("no edges"));
  REQUIRE_THROWS_WITH(pagerank(engine, edges, {.personalisation = {{3, 1}}}), ContainsSubstring("no vertices"));
  REQUIRE_THROWS_WITH(pagerank(engine, engine.from(std::vector<WeightedEdge>{{1, 2, -1}})),
                      ContainsSubstring("negative"));
}

}  // namespace yoke::test
