// From a list of edges to the links of each vertex.

#include "graph.hpp"

#include "numbering.hpp"
#include "yoke/yoke.hpp"

namespace yoke::pagerank_parts {
namespace {

/// What a job may use beside its budget.
constexpr std::int64_t spare_memory = 44 << 20;

template <class E>
auto link_to(const auto& other, const auto& edge) {
  if constexpr (weighted_edge<E>) {
    return yoke::make<WeightedLink>(other, weight_of<E>(edge));
  } else {
    return other;
  }
}

/// The place of the vertex in each slot. Within a window of neighbouring vertices, those with the most edges out come
/// first, so that the shares that are read most fill whole cache lines. Next, equal numbers of edges in go together, so
/// that the ends of their loops are predicted. Windows keep any locality that the ids had, and spread the long rows
/// over the threads.
Dataset<int> places_by_slot(const Census& census) {
  // Not a power of two, or the first vertices of all windows would compete for the same cache sets.
  constexpr int window = 16384 + 72;
  constexpr int out_classes = 14;
  constexpr int in_classes = Census::most_in + 1;
  auto classify = [=](auto ctx, auto place, auto out_degrees, auto in_degrees) {
    auto kind = yoke::cast<int>(ctx.index()) / window * out_classes;
    for (int i = 0; i < out_classes - 1; ++i) kind += yoke::cast<int>(out_degrees[place] < 1U << i);
    ctx.emit(kind * in_classes + in_degrees[place], place);
  };
  auto flatten = [](auto ctx, auto places) {
    for (auto place : places) ctx.emit(place);
  };
  return census.vertices.map(classify, yoke::broadcast(census.out_degrees), yoke::broadcast(census.in_degrees))
      .group_to_index<int>((census.vertices.size() / window + 1) * out_classes * in_classes)
      .map(flatten)
      .to_dataset<int>();
}

/// For each place below `count`, where it stands in `places`.
LargeVector<int> inverse_of(const Dataset<int>& places, std::size_t count) {
  LargeVector<int> inverse(count);
  auto with_index = [](auto ctx, auto place) { return std::pair(place, yoke::cast<int>(ctx.index())); };
  places.transform(with_index).for_each_run([&](const auto& for_records) {
    for_records([&](const auto& one) { inverse[one.first] = one.second; });
    return [] {};
  });
  return inverse;
}

template <class T>
Dataset<T> look_up(const Dataset<int>& places, const auto& table) {
  return places.transform([](auto /*ctx*/, auto place, auto table) { return yoke::cast<T>(table[place]); },
                          yoke::broadcast(table));
}

template <class E>
Graph<LinkOf<E>> with_links_in(Numbered<E> graph, Census census) {
  const std::int64_t vertices = graph.ids.size();
  const Dataset<int> places = places_by_slot(census);
  const LargeVector<int> slots = inverse_of(places, census.out_degrees.size());

  auto sum_weights = [&] {
    auto leave = [](auto ctx, auto from, auto /*to*/, auto edge, auto slots) {
      ctx.emit(slots[from], weight_of<E>(edge));
    };
    auto sums = graph.placed.map_ways(leave, slots).reduce_to_index(vertices, yoke::sum<double>);
    return places.engine().from(std::move(sums)).cache();
  };
  const bool degrees_serve = !weighted_edge<E> && graph.placed.edges.size() <= Census::most_out;
  const Dataset<double> out_weights = degrees_serve ? look_up<double>(places, census.out_degrees) : sum_weights();
  const Dataset<int> slots_of_ids = look_up<int>(Census(std::move(census)).vertices, slots);

  auto arrive = [](auto ctx, auto from, auto to, auto edge, auto slots) {
    ctx.emit(slots[to], link_to<E>(slots[from], edge));
  };
  graph.placed.edges = std::move(graph.placed.edges).drain();
  return {graph.ids, slots_of_ids, out_weights,
          graph.placed.map_ways(arrive, slots).template group_to_index<LinkOf<E>>(vertices)};
}

template <class E>
Graph<LinkOf<E>> with_links_out(const Numbered<E>& graph) {
  auto leave = [](auto ctx, auto from, auto to, auto edge) { ctx.emit(from, link_to<E>(to, edge)); };
  auto total_weight = [](auto ctx, auto links) {
    auto total = ctx.var(0.0);
    for (auto link : links) total += parts_of(link).second;
    return total;
  };
  const auto links = graph.placed.map_ways(leave).template group_to_index<LinkOf<E>>(graph.ids.size());
  return {graph.ids, {}, links.transform(total_weight), links};
}

}  // namespace

template <class E>
Graph<LinkOf<E>> build_graph(const Engine& engine, Dataset<E> edges, const PageRankOptions& options) {
  const std::int64_t memory = options.vertex_memory.value_or(spare_memory + engine.memory() / 4);
  auto graph = number_vertices(std::move(edges), options, memory);
  std::optional<Census> census = std::move(graph.census);
  return census ? with_links_in(std::move(graph), std::move(*census)) : with_links_out(graph);
}

template Graph<int> build_graph(const Engine&, Dataset<Edge>, const PageRankOptions&);
template Graph<int> build_graph(const Engine&, Dataset<NarrowEdge>, const PageRankOptions&);
template Graph<WeightedLink> build_graph(const Engine&, Dataset<WeightedEdge>, const PageRankOptions&);
template Graph<WeightedLink> build_graph(const Engine&, Dataset<NarrowWeightedEdge>, const PageRankOptions&);

}  // namespace yoke::pagerank_parts
