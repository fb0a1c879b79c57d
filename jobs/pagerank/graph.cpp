// From a list of edges to the links of each vertex.

#include "graph.hpp"

#include "numbering.hpp"
#include "yoke/yoke.hpp"

namespace yoke::pagerank_parts {
namespace {

/// What a job may use beside its budget.
constexpr std::int64_t spare_memory = 44 << 20;

struct Direction {
  std::int64_t least;
  bool undirected;
};

/// Calls `visit(from, to)` for each way that the edge leads, with its ends counted from the least.
template <class E>
void for_each_way(const auto& ctx, const auto& edge, const auto& direction, const auto& visit) {
  const auto& least = yoke::field(direction, &Direction::least);
  const auto ends = ends_of<E>(edge);
  visit(ends.first - least, ends.second - least);
  ctx.when(yoke::field(direction, &Direction::undirected) & (ends.first != ends.second),
           [&] { visit(ends.second - least, ends.first - least); });
}

template <class E>
auto link_to(const auto& other, const auto& edge) {
  if constexpr (std::is_same_v<E, Edge>) {
    return yoke::cast<int>(other);
  } else {
    return yoke::make<WeightedLink>(yoke::cast<int>(other), weight_of<E>(edge));
  }
}

template <class E>
Graph<E> with_links_in(const Engine& engine, const Numbered<E>& graph, const Direction& direction) {
  auto leave = [](auto ctx, auto edge, auto direction, auto numbers) {
    for_each_way<E>(ctx, edge, direction, [&](auto from, auto /*to*/) { ctx.emit(numbers[from], weight_of<E>(edge)); });
  };
  auto arrive = [](auto ctx, auto edge, auto direction, auto numbers) {
    for_each_way<E>(ctx, edge, direction,
                    [&](auto from, auto to) { ctx.emit(numbers[to], link_to<E>(numbers[from], edge)); });
  };
  auto over_edges = [&](const auto& functor) {
    return graph.edges.map(functor, yoke::broadcast(direction), yoke::broadcast(graph.numbers));
  };
  const std::int64_t vertices = graph.ids.size();
  return {graph.ids, engine.from(over_edges(leave).reduce_to_index(vertices, yoke::sum<double>)).cache(),
          over_edges(arrive).template group_to_index<LinkOf<E>>(vertices), false};
}

template <class E>
Graph<E> with_links_out(const Numbered<E>& graph, const Direction& direction) {
  auto leave = [](auto ctx, auto edge, auto direction) {
    for_each_way<E>(ctx, edge, direction, [&](auto from, auto to) { ctx.emit(from, link_to<E>(to, edge)); });
  };
  auto total_weight = [](auto ctx, auto links) {
    auto total = ctx.var(0.0);
    for (auto link : links) total += parts_of(link).second;
    return total;
  };
  const auto links =
      graph.edges.map(leave, yoke::broadcast(direction)).template group_to_index<LinkOf<E>>(graph.ids.size());
  return {graph.ids, links.transform(total_weight), links, true};
}

}  // namespace

template <class E>
Graph<E> build_graph(const Engine& engine, const Dataset<E>& edges, const PageRankOptions& options) {
  const std::int64_t memory = options.vertex_memory.value_or(spare_memory + engine.memory() / 4);
  const Numbered<E> graph = number_vertices(edges, options.declared_vertices, memory);
  const Direction direction{graph.least, options.undirected};
  return graph.numbers.empty() ? with_links_out(graph, direction) : with_links_in(engine, graph, direction);
}

template Graph<Edge> build_graph(const Engine&, const Dataset<Edge>&, const PageRankOptions&);
template Graph<WeightedEdge> build_graph(const Engine&, const Dataset<WeightedEdge>&, const PageRankOptions&);

}  // namespace yoke::pagerank_parts
