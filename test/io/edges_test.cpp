#include "yoke/io/edges.hpp"

#include <fmt/core.h>

#include <random>

#include "streams.hpp"

namespace yoke::test {
namespace {

struct Graph {
  /// Such as "a>b", or "a>b:0.5" with weights.
  Strings edges;
  std::shared_ptr<const EdgeFacts> facts;
};

template <class E = Edge>
Graph read_graph(const EdgeInput& input) {
  const EdgeList<E> list = read_edges<E>(host_engine(), input);
  const std::vector<E> edges = drain(list.edges, std::identity{});
  const Strings names = list.facts->names();
  const auto spell = [&](std::int64_t id) { return id < 0 ? names.at(-1 - id) : std::to_string(id); };
  Graph graph{{}, list.facts};
  for (const E& edge : edges) {
    graph.edges.push_back(spell(edge.source) + ">" + spell(edge.target));
    if constexpr (std::is_same_v<E, WeightedEdge>) graph.edges.back() += fmt::format(":{}", edge.weight);
  }
  return graph;
}

template <class E = Edge>
Graph graph_in(std::string_view text, EdgeInput input = {}) {
  const TempDir folder;
  input.paths = {folder.write("data", text)};
  return read_graph<E>(input);
}

TEST_CASE("an edge list reads the same however it was saved") {
  const std::string text =
      GENERATE(as<std::string>{}, "1 2\n30 4\n", "1\t2\r\n30\t4", " 1   2 \r30\t4\r", "1,2\n30,4\n", "1, 2\n30, 4\n",
               "1;2\n30;4\n", "1|2\n30|4\n", "\"1\",\"2\"\n\"30\",\"4\"\n",
               "\xEF\xBB\xBF# Nodes: 4\n# FromNodeId\tToNodeId\n1\t2\n30\t4\n",
               "% sym \"unweighted\n% 2 4 4\n1 2\t0.5 99\n\n30 4\t1 98\n", "from,to\n1,2\n30,4\n", "a b\n1 2\n30 4\n",
               "Target;Source\n2;1\n4;30\n", "id,src,dst\n7,1,2\n8,30,4\n", ",a,b\n0,1,2\n1,30,4\n",
               ",0,1\n0,1,2\n1,30,4\n", "Links of 2024\n\nfrom,to\n1,2\n30,4\n", "My own graph\n1 2\n30 4\n",
               "My graph\nfrom to\n1 2\n30 4\n", "from,to\n1,2\nfrom,to\n30,4\n,\n",
               "1 2 {'a': 1, 'b': 2}\n30 4 {'a': 3, 'b': 4}\n", "1,2,\"x\n5,6\"\n30,4,2024-01-01 12:00\n");
  CAPTURE(text);
  const PieceSize size(GENERATE(1, 1000));
  const Graph graph = graph_in(text);
  CHECK(graph.edges == Strings{"1>2", "30>4"});
  CHECK(graph.facts->names().empty());
  CHECK(graph.facts->declared_vertices() == 0);
}

TEST_CASE("long edge lists read the same on every path") {
  const int odd_share = GENERATE(2, 50, 1000);
  std::mt19937_64 random(odd_share);
  const Strings odd_ids{"0",
                        "00",
                        "012",
                        "x",
                        "7x",
                        "-4",
                        "1\xC3\xA9",
                        "99999999",
                        "100000000",
                        "9223372036854775807",
                        "9223372036854775808",
                        "9999999999999999999",
                        "18446744073709551616"};
  const Strings odd_ends{"\r\n", " \n", "\n\n", "\n# 1 2\n"};
  auto id = [&] {
    return random() % odd_share == 0 ? odd_ids[random() % odd_ids.size()]
                                     : std::to_string(random() >> (38 + random() % 26));
  };
  std::string text;
  Strings expected;
  for (int line = 0; line < 3000; ++line) {
    const std::string source = id();
    const std::string target = id();
    text += fmt::format("{} {}", source, target);
    text += random() % odd_share == 0 ? odd_ends[random() % odd_ends.size()] : "\n";
    expected.push_back(fmt::format("{}>{}", source, target));
  }
  const PieceSize size(GENERATE(300, 1 << 20));
  CHECK(graph_in(text, {.paths = {}, .format = "space", .header = false}).edges == expected);
}

TEST_CASE("cached edges are narrow if all of their ids fit") {
  const Engine engine({.device = "host", .memory = GENERATE(0, 8 << 10), .split_records = 256});
  const int wide_at = GENERATE(-1, 0, 700, 1999);
  std::vector<WeightedEdge> edges(2000, {-2147483648, 2147483647, 0});
  for (int i = 0; i < 2000; ++i) edges[i].weight = i;
  if (wide_at >= 0) ++edges[wide_at].target;
  const CachedEdges<WeightedEdge> cached = cache_edges(engine.from(edges));
  CHECK(std::holds_alternative<Dataset<NarrowWeightedEdge>>(cached) == (wide_at < 0));
  auto same = [](const auto& a, const WeightedEdge& b) {
    return a.source == b.source && a.target == b.target && a.weight == b.weight;
  };
  CHECK(std::visit([&](const auto& found) { return std::ranges::equal(found.collect(), edges, same); }, cached));
}

TEST_CASE("ids keep their spelling") {
  const auto [text, edges] = GENERATE(table<std::string, Strings>({
      {"1 4294967297\n9223372036854775807 9223372036854775808\n",
       {"1>4294967297", "9223372036854775807>9223372036854775808"}},
      {"007 7\n-0 0\n-3 +3\n", {"007>7", "-0>0", "-3>+3"}},
      {"http://a/x,y#z http://b/%20\n", {"http://a/x,y#z>http://b/%20"}},
      {"http://a/1,2;3\thttp://b/3,4\n", {"http://a/1,2;3>http://b/3,4"}},
      {"\"http://a/x,y\",http://b/#c\n", {"http://a/x,y>http://b/#c"}},
      {"New York,Los Angeles\nSan Jose,\"The \"\"Hub\"\"\"\n", {"New York>Los Angeles", "San Jose>The \"Hub\""}},
      {"source,target\na,b\n", {"a>b"}},
      {"from_url to_url\na b\n", {"a>b"}},
      {"a b\nb c\n", {"a>b", "b>c"}},
      {"from to\nto be\n", {"from>to", "to>be"}},
      {"node1 node2\nnode3 node4\n", {"node1>node2", "node3>node4"}},
      {"%C3%89ire\tEurope\n", {"%C3%89ire>Europe"}},
  }));
  CAPTURE(text);
  CHECK(graph_in(text).edges == edges);
}

TEST_CASE("a doubtful first line gets a note, and an option settles it") {
  CHECK_THAT(joined(graph_in("a b\n1 2\n").facts->notes()), ContainsSubstring("--no-header"));
  CHECK_THAT(joined(graph_in("a b\nc d\n").facts->notes()), ContainsSubstring("give --header"));
  CHECK_THAT(joined(graph_in("1 2.0\n").facts->notes()), ContainsSubstring("another vertex than '2'"));
  CHECK(graph_in("1 2\n").facts->notes().empty());
  CHECK(graph_in("from to\n1 2\n", {.paths = {}, .header = false}).edges == Strings{"from>to", "1>2"});
  CHECK(graph_in("a b\nc d\n", {.paths = {}, .header = true}).edges == Strings{"c>d"});
}

TEST_CASE("edge columns are chosen by name or number") {
  const std::string text = "cost;Page;Link\n0,5;a;b\n";
  CHECK(graph_in<WeightedEdge>(text, {{}, "", "link", "page", "cost"}).edges == Strings{"b>a:0.5"});
  CHECK(graph_in<WeightedEdge>(text, {{}, "", "2", "3"}).edges == Strings{"a>b:0.5"});
  CHECK(graph_in<WeightedEdge>("from,to,year,weight\n1,2,3,4\n").edges == Strings{"1>2:4"});
  CHECK(graph_in("# a b\n1 2\n", {{}, "", "b", "a"}).edges == Strings{"2>1"});
  CHECK_THROWS_WITH(graph_in(text, {{}, "", "url"}), ContainsSubstring("it has 'cost', 'Page', 'Link'"));
}

TEST_CASE("each part may have a header, or none") {
  const TempDir folder;
  folder.write("part-0", "");
  folder.write("part-1", "page,link\na,b");
  folder.write("part-2", "c,d\n");
  folder.write("part-3", "link,page\nf,e\n");
  CHECK(read_graph({.paths = {folder.path()}, .header = true}).edges == Strings{"a>b", "c>d", "e>f"});
}

TEST_CASE("random edges equal what was written, at any piece size") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  const std::string separator = GENERATE(" ", "\t", ",");
  const auto id = [&] { return (random() % 16 == 0 ? "0" : "") + std::to_string(random() >> random() % 64); };
  std::string text;
  Strings plain;
  Strings weighted;
  for (int i = 0; i < 300; ++i) {
    const Strings cells{id(), id(), fmt::to_string(static_cast<double>(random() % 9999) / 64)};
    text += fmt::format("{}{}", fmt::join(cells, separator), random() % 4 == 0 ? "\r\n" : "\n");
    plain.push_back(cells[0] + ">" + cells[1]);
    weighted.push_back(plain.back() + ":" + cells[2]);
  }
  for (const std::size_t bytes : {1, 200, 100'000}) {
    const PieceSize size(bytes);
    CHECK(graph_in(text).edges == plain);
    CHECK(graph_in<WeightedEdge>(text).edges == weighted);
    CHECK_THROWS_WITH(graph_in((text + "5\n").append(text)), ContainsSubstring("line 301, column 2: an id is missing"));
  }
}

TEST_CASE("Matrix Market declares its vertices, and is mirrored") {
  const PieceSize size(GENERATE(1, 1000));
  const Graph general = graph_in("%%MatrixMarket matrix coordinate pattern general\n%\n3 3 2\n2 1\n3 2\n\n");
  CHECK(general.edges == Strings{"2>1", "3>2"});
  CHECK(general.facts->declared_vertices() == 3);
  CHECK(graph_in<WeightedEdge>("%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 .5\n3 3 2e0\n").edges ==
        Strings{"2>1:0.5", "1>2:0.5", "3>3:2"});
}

TEST_CASE("a fault among edges is named") {
  const std::string banner = "%%MatrixMarket matrix coordinate ";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"1 2 3\n1 2 -1\n", "line 2, column 3: the weight '-1' is negative"},
      {"1 2 3\n1 2 inf\n", "line 2, column 3: the weight 'inf' is not a finite number"},
      {"1 2\n", "line 1, column 3: the weight is missing"},
      {"from,to,w\na,b,1\nb,a,1\nc,1,2,3\n", "line 4: 4 cells where other rows have 3"},
      {"a \"b 1\nc d\" 1\n", "line 1, column 2: a quote is opened"},
      {"a,b,1\n,c,1\n", "line 2, column 1: an id is missing"},
      {"a b 1\n#c d 1\n", "line 2, column 1: this may be a comment or an edge"},
      {banner + "pattern general\n2 3 0\n", "line 2: a matrix of 2 x 3 is not square"},
      {banner + "pattern general\n%\n2 2 1\n1 3\n", "line 4, column 2: '3' is no index from 1 to 2"},
      {banner + "pattern general\n2 2 2\n1 2\n", "declares 2 as its number of entries, but holds 1"},
      {banner + "pattern general\n", "the size is missing"},
      {banner + "complex general\n2 2 0\n", "'complex'"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", "coordinate format"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(graph_in<WeightedEdge>(text), ContainsSubstring(message));
}

TEST_CASE("the public graphs have their published sizes") {
  const auto folder = reference_data("");
  if (!folder) return;
  const auto edges = [&](const char* name) { return read_graph({{*folder + name}}).edges; };
  CHECK(edges("ldbc/example-directed.e") == edges("lagraph/ldbc-directed-example.mtx"));
  CHECK(edges("cugraph/karate.csv").size() == 156);
  CHECK(edges("lagraph/karate.mtx").size() == 156);
  CHECK(edges("lagraph/west0067.mtx").size() == 294);
  CHECK_THROWS_WITH(edges("lagraph/lp_afiro.mtx"), ContainsSubstring("not square"));
}

}  // namespace
}  // namespace yoke::test
