// From a list of edges with any ids to the links that lead into each vertex.

#include "graph.hpp"

#include <limits>

#include "yoke/yoke.hpp"

namespace yoke::pagerank_parts {
namespace {

constexpr std::int64_t most_vertices = 1 << 29;

struct Bounds {
  std::int64_t least;
  std::int64_t greatest;
  bool weights_are_valid;
};

template <class E>
auto weight_of(const auto& edge) {
  if constexpr (std::is_same_v<E, Edge>) {
    return 1;
  } else {
    return yoke::field(edge, &E::weight);
  }
}

template <class E>
auto ends_of(const auto& edge) {
  return std::pair(yoke::field(edge, &E::source), yoke::field(edge, &E::target));
}

template <class E>
Bounds bounds_of(const Dataset<E>& edges, std::int64_t declared) {
  using Limits = std::numeric_limits<std::int64_t>;
  auto bounds = [](auto ctx, auto edge) {
    const auto [source, target] = ends_of<E>(edge);
    const auto is_valid = yoke::cast<bool>((weight_of<E>(edge) >= 0) & (weight_of<E>(edge) <= 1e290));
    ctx.emit(yoke::make<Bounds>(yoke::min(source, target), yoke::max(source, target), is_valid));
  };
  auto widen = [](auto a, auto b) {
    const auto& [least_a, greatest_a, valid_a] = a;
    const auto& [least_b, greatest_b, valid_b] = b;
    return yoke::make<Bounds>(yoke::min(least_a, least_b), yoke::max(greatest_a, greatest_b), yoke::cast<bool>(valid_a & valid_b));
  };
  const Bounds found = edges.map(bounds).reduce(yoke::combiner(Bounds{Limits::max(), Limits::min(), true}, widen));
  return declared > 0 ? widen(found, Bounds{1, declared, true}) : found;
}

/// Numbers the ids from 0, in order.
template <class E>
Lookup<std::int64_t> distinct_ids(const Dataset<E>& edges, std::int64_t declared) {
  auto both_ends = [](auto ctx, auto edge) {
    const auto [source, target] = ends_of<E>(edge);
    ctx.emit(source, 0);
    ctx.emit(target, 0);
  };
  Lookup<std::int64_t> ids;
  std::int64_t next_declared = 1;
  auto add_declared_below = [&](std::int64_t id) {
    for (; next_declared <= declared && next_declared < id; ++next_declared) ids.add(next_declared);
  };
  edges.map(both_ends)
      .template reduce_by_key<std::int64_t>(yoke::maximum<int>)
      .sort_by([](const auto& id) { return id.key; })
      .for_each([&](const auto& id) {
        add_declared_below(id.key);
        ids.add(id.key);
      });
  add_declared_below(declared + 1);
  return ids;
}

struct Direction {
  std::int64_t least;
  bool undirected;
};

/// Calls `visit(from, to)` for each way that the edge leads, with ids counted from the least.
template <class E>
void for_each_way(const auto& ctx, const auto& edge, const auto& direction, const auto& visit) {
  const auto& [least, undirected] = direction;
  const auto ends = ends_of<E>(edge);
  visit(ends.first - least, ends.second - least);
  ctx.when(undirected & (ends.first != ends.second), [&] { visit(ends.second - least, ends.first - least); });
}

/// For ids in [least, least + range). The vertices are those that are declared or that an edge names.
template <class E>
Graph<E> from_close_ids(const Engine& engine, const Dataset<E>& edges, const Direction& direction, std::int64_t range,
                        const std::function<bool(std::int64_t)>& is_declared,
                        const std::function<std::int64_t(std::int64_t)>& id_of) {
  auto mark = [](auto ctx, auto edge, auto least) {
    const auto [source, target] = ends_of<E>(edge);
    ctx.emit(source - least, std::uint8_t{1});
    ctx.emit(target - least, std::uint8_t{1});
  };
  const auto is_named = edges.map(mark, yoke::broadcast(direction.least)).reduce_to_index(range, yoke::maximum<std::uint8_t>);
  std::vector<int> numbers(range);
  Collector ids(budget_of(*edges.runtime()), Layout::of<std::int64_t>());
  int vertices = 0;
  for (std::int64_t i = 0; i < range; ++i) {
    if (is_named[i] == 0 && !is_declared(direction.least + i)) continue;
    numbers[i] = vertices++;
    ids.add(id_of(direction.least + i));
  }

  auto leave = [](auto ctx, auto edge, auto direction, auto numbers) {
    for_each_way<E>(ctx, edge, direction, [&](auto from, auto /*to*/) { ctx.emit(numbers[from], weight_of<E>(edge)); });
  };
  auto arrive = [](auto ctx, auto edge, auto direction, auto numbers) {
    for_each_way<E>(ctx, edge, direction, [&](auto from, auto to) {
      if constexpr (std::is_same_v<E, Edge>) {
        ctx.emit(numbers[to], numbers[from]);
      } else {
        ctx.emit(numbers[to], yoke::make<WeightedLink>(numbers[from], weight_of<E>(edge)));
      }
    });
  };
  auto over_edges = [&](const auto& functor) { return edges.map(functor, yoke::broadcast(direction), yoke::broadcast(numbers)); };
  return {{edges.runtime(), ids.finish()},
          engine.from(over_edges(leave).reduce_to_index(vertices, yoke::sum<double>)).cache(),
          over_edges(arrive).template group_to_index<LinkOf<E>>(vertices)};
}

}  // namespace

template <class E>
Graph<E> build_graph(const Engine& engine, const Dataset<E>& edges, const PageRankOptions& options) {
  const std::int64_t declared = options.declared_vertices;
  if (declared > most_vertices) throw InputError("a graph may have up to 2^29 vertices");
  const auto [least, greatest, weights_are_valid] = bounds_of(edges, declared);
  if (least > greatest) throw InputError("the graph has no edges");
  if (!weights_are_valid) throw InputError("an edge's weight is negative, or not a number of at most 1e290");

  // Ids index arrays where those are no larger than the edges; ids far apart are numbered through a hash table first.
  const std::uint64_t span = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (span < static_cast<std::uint64_t>(std::min(2 * edges.size() + declared, most_vertices))) {
    auto is_declared = [&](std::int64_t id) { return id >= 1 && id <= declared; };
    return from_close_ids(engine, edges, {least, options.undirected}, static_cast<std::int64_t>(span) + 1, is_declared, std::identity());
  }
  const Lookup<std::int64_t> ids = distinct_ids(edges, declared);
  auto renumber = [](auto ctx, auto edge, auto ids) {
    for (auto end : {&E::source, &E::target}) yoke::field(edge, end) = ids.find(ctx, yoke::field(edge, end));
    return edge;
  };
  return from_close_ids(
      engine, edges.transform(renumber, yoke::broadcast(ids)), {0, options.undirected}, ids.size(),
      [](std::int64_t /*number*/) { return true; }, [&](std::int64_t number) { return ids[static_cast<int>(number)]; });
}

template Graph<Edge> build_graph(const Engine&, const Dataset<Edge>&, const PageRankOptions&);
template Graph<WeightedEdge> build_graph(const Engine&, const Dataset<WeightedEdge>&, const PageRankOptions&);

}  // namespace yoke::pagerank_parts
