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

/// Orders the vertices by the power of two of their out-weight, greatest first. Within one they keep their order, and
/// with it any locality that their ids had.
LargeVector<int> slots_by_weight(const std::vector<double>& out_weights) {
  constexpr int classes = 32;
  auto class_of = [](double weight) { return classes - 1 - std::clamp(std::ilogb(weight), -1, classes - 2) - 1; };
  std::array<int, classes> next{};
  for (const double weight : out_weights) ++next[class_of(weight)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  LargeVector<int> slots(out_weights.size());
  std::ranges::transform(out_weights, slots.begin(), [&](double weight) { return next[class_of(weight)]++; });
  return slots;
}

template <class E>
Graph<E> with_links_in(const Numbered<E>& graph, const Direction& direction) {
  auto leave = [](auto ctx, auto edge, auto direction, auto numbers) {
    for_each_way<E>(ctx, edge, direction, [&](auto from, auto /*to*/) { ctx.emit(numbers[from], weight_of<E>(edge)); });
  };
  auto arrive = [](auto ctx, auto edge, auto direction, auto numbers, auto slots) {
    for_each_way<E>(ctx, edge, direction,
                    [&](auto from, auto to) { ctx.emit(numbers[to], link_to<E>(slots[from], edge)); });
  };
  auto over_edges = [&](const auto& functor, const auto&... more) {
    return graph.edges.map(functor, yoke::broadcast(direction), yoke::broadcast(graph.numbers),
                           yoke::broadcast(more)...);
  };
  std::vector<double> weights = over_edges(leave).reduce_to_index(graph.ids.size(), yoke::sum<double>);
  LargeVector<int> slots = slots_by_weight(weights);
  Collector out_weights(budget_of(*graph.ids.runtime()), Layout::of<double>());
  for (const double weight : std::exchange(weights, {})) out_weights.add(weight);
  // Looking a slot up by its id spares each edge a cache miss that waits on another.
  LargeVector<int> slots_by_id(graph.numbers.size());
  std::ranges::transform(graph.numbers, slots_by_id.begin(), [&](int number) { return slots[number]; });
  return {graph.ids,
          {graph.ids.runtime(), out_weights.finish()},
          over_edges(arrive, slots_by_id).template group_to_index<LinkOf<E>>(graph.ids.size()),
          std::move(slots)};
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
  return {graph.ids, links.transform(total_weight), links, {}};
}

}  // namespace

template <class E>
Graph<E> build_graph(const Engine& engine, const Dataset<E>& edges, const PageRankOptions& options) {
  const std::int64_t memory = options.vertex_memory.value_or(spare_memory + engine.memory() / 4);
  const Numbered<E> graph = number_vertices(edges, options.declared_vertices, memory);
  const Direction direction{graph.least, options.undirected};
  return graph.numbers.empty() ? with_links_out(graph, direction) : with_links_in(graph, direction);
}

template Graph<Edge> build_graph(const Engine&, const Dataset<Edge>&, const PageRankOptions&);
template Graph<WeightedEdge> build_graph(const Engine&, const Dataset<WeightedEdge>&, const PageRankOptions&);

}  // namespace yoke::pagerank_parts
