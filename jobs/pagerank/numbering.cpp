#include "numbering.hpp"

#include <limits>

#include "yoke/yoke.hpp"

namespace yoke::pagerank_parts {
namespace {

constexpr std::int64_t most_vertices = 1 << 29;

// The most that is kept in memory at a time, in bytes: while degrees are counted, and afterwards.
constexpr std::int64_t per_place = 12;
constexpr std::int64_t per_vertex = 40;

struct Bounds {
  std::int64_t least;
  std::int64_t greatest;
  bool weights_are_valid;
};

template <class E>
Bounds bounds_of(const Dataset<E>& edges, std::int64_t declared) {
  using Limits = std::numeric_limits<std::int64_t>;
  auto bounds = [](auto ctx, auto edge) {
    const auto [source, target] = ends_of<E>(edge);
    const auto is_valid = yoke::clamp(weight_of<E>(edge), 0, 1e290) == weight_of<E>(edge);
    ctx.emit(yoke::make<Bounds>(yoke::min(source, target), yoke::max(source, target), is_valid));
  };
  auto widen = [](auto a, auto b) {
    const auto& [least_a, greatest_a, valid_a] = a;
    const auto& [least_b, greatest_b, valid_b] = b;
    return yoke::make<Bounds>(yoke::min(least_a, least_b), yoke::max(greatest_a, greatest_b),
                              yoke::min(valid_a, valid_b));
  };
  const Bounds found = edges.map(bounds).reduce(yoke::combiner(Bounds{Limits::max(), Limits::min(), true}, widen));
  return declared > 0 ? widen(found, Bounds{1, declared, true}) : found;
}

/// The narrow form of `edge`, between other ends.
template <class E>
auto with_ends(const auto& edge, const auto& source, const auto& target) {
  if constexpr (weighted_edge<E>) {
    return yoke::make<NarrowWeightedEdge>(yoke::cast<int>(source), yoke::cast<int>(target), weight_of<E>(edge));
  } else {
    return yoke::make<NarrowEdge>(yoke::cast<int>(source), yoke::cast<int>(target));
  }
}

/// Each id's place is its distance from `least`.
template <class E>
PlacedEdges<NarrowOf<E>> placed_from(std::int64_t least, const Dataset<E>& edges, bool undirected) {
  if constexpr (std::is_same_v<E, NarrowOf<E>>) {
    return {edges, {static_cast<int>(least), undirected}};
  } else {
    auto shift = [](auto /*ctx*/, auto edge, auto least) {
      const auto [source, target] = ends_of<E>(edge);
      return with_ends<E>(edge, source - least, target - least);
    };
    return {edges.transform(shift, yoke::broadcast(least)), {0, undirected}};
  }
}

template <class T, T limit>
constexpr auto count_up_to =
    yoke::combiner(T{0}, [](auto a, auto b) { return yoke::cast<T>(yoke::min(a + b, limit)); });

struct Places {
  std::int64_t begin;
  std::int64_t end;
};

/// The `declared` places are vertices even without edges.
template <class E>
Census take_census(const PlacedEdges<E>& placed, std::int64_t places, const Places& declared) {
  auto leave = [](auto ctx, auto from, auto /*to*/, auto /*edge*/) { ctx.emit(from, 1U); };
  auto arrive = [](auto ctx, auto /*from*/, auto to, auto /*edge*/) { ctx.emit(to, std::uint8_t{1}); };
  auto out = placed.map_ways(leave).reduce_to_index(places, count_up_to<std::uint32_t, Census::most_out>);
  auto in = placed.map_ways(arrive).reduce_to_index(places, count_up_to<std::uint8_t, Census::most_in>);

  auto if_vertex = [](auto ctx, auto out_degree, auto in_degree, auto declared) {
    const auto& [begin, end] = declared;
    const auto place = ctx.index();
    ctx.when((out_degree + in_degree > 0U) | ((begin <= place) & (place < end)),
             [&] { ctx.emit(yoke::cast<int>(place)); });
  };
  const Engine engine = placed.edges.engine();
  const Dataset<int> vertices =
      engine.from(out).map(if_vertex, engine.from(in), yoke::broadcast(declared)).template to_dataset<int>();
  return {std::move(out), std::move(in), vertices};
}

Dataset<std::int64_t> ids_at(const Dataset<int>& places, std::int64_t least) {
  return places.transform([](auto /*ctx*/, auto place, auto least) { return least + place; }, yoke::broadcast(least));
}

template <class E>
Dataset<std::int64_t> distinct_ids(const Dataset<E>& edges, std::int64_t declared) {
  auto both_ends = [](auto ctx, auto edge) {
    const auto [source, target] = ends_of<E>(edge);
    ctx.emit(source, 0);
    ctx.emit(target, 0);
  };
  Collector ids(budget_of(*edges.runtime()), Layout::of<std::int64_t>());
  std::int64_t next_declared = 1;
  auto add_declared_up_to = [&](std::int64_t id) {
    while (next_declared <= std::min(declared, id)) ids.add(next_declared++);
  };
  edges.map(both_ends)
      .template reduce_by_key<std::int64_t>(yoke::maximum<int>)
      .sort_by([](const auto& id) { return id.key; })
      .for_each([&](const auto& id) {
        add_declared_up_to(id.key);
        if (id.key < 1 || id.key > declared) ids.add(id.key);
      });
  add_declared_up_to(declared);
  return {edges.runtime(), ids.finish()};
}

template <class E>
Dataset<NarrowOf<E>> by_lookup(Dataset<E> edges, const Dataset<std::int64_t>& ids) {
  Lookup<std::int64_t> known;
  ids.for_each([&](std::int64_t id) { known.add(id); });
  auto renumber = [](auto ctx, auto edge, auto known) {
    const auto [source, target] = ends_of<E>(edge);
    return with_ends<E>(edge, known.find(ctx, yoke::cast<std::int64_t>(source)),
                        known.find(ctx, yoke::cast<std::int64_t>(target)));
  };
  return std::move(edges).drain().transform(renumber, yoke::broadcast(known));
}

/// Needs no memory for the vertices. Each round numbers the sources and turns the edges around.
template <class E>
Dataset<E> by_joins(Dataset<E> edges, const Dataset<std::int64_t>& ids) {
  const auto numbers =
      ids.map([](auto ctx, auto id) { ctx.emit(id, ctx.index()); }).template pairs<std::int64_t, std::int64_t>();
  auto by_source = [](auto ctx, auto edge) { ctx.emit(yoke::field(edge, &E::source), edge); };
  auto turn = [](auto /*ctx*/, auto joined) {
    auto [id, edge, number] = joined;
    yoke::field(edge, &E::source) =
        std::exchange(yoke::field(edge, &E::target), yoke::cast<decltype(E::target)>(number));
    return edge;
  };
  for (int round = 0; round < 2; ++round)
    edges = yoke::join(edges.map(by_source).template pairs<std::int64_t, E>(), numbers).transform(turn);
  return edges;
}

}  // namespace

template <class E>
Numbered<NarrowOf<E>> number_vertices(Dataset<E> edges, const PageRankOptions& options, std::int64_t memory) {
  constexpr const char* too_many = "a graph may have up to 2^29 vertices";
  const std::int64_t declared = options.declared_vertices;
  if (declared > most_vertices) throw InputError(too_many);
  const auto [least, greatest, weights_are_valid] = bounds_of(edges, declared);
  if (least > greatest) throw InputError("the graph has no edges");
  if (!weights_are_valid) throw InputError("an edge's weight is negative, or not a number of at most 1e290");

  const std::uint64_t span = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (std::cmp_less(span, std::min({2 * edges.size() + declared, most_vertices, memory / per_place}))) {
    const auto placed = placed_from(least, edges, options.undirected);
    const Places declared_places = declared > 0 ? Places{1 - least, 1 - least + declared} : Places{};
    Census census = take_census(placed, static_cast<std::int64_t>(span) + 1, declared_places);
    if (census.vertices.size() * per_vertex <= memory)
      return {ids_at(census.vertices, least), placed, std::move(census)};
  }

  const Dataset<std::int64_t> ids = distinct_ids(edges, declared);
  if (ids.size() > most_vertices) throw InputError(too_many);
  if (ids.size() * per_vertex <= memory) {
    const auto placed = placed_from(0, by_lookup(std::move(edges), ids), options.undirected);
    return {ids, placed, take_census(placed, ids.size(), {0, ids.size()})};
  }
  const bool has_gaps = std::cmp_not_equal(ids.size() - 1, span);
  if (has_gaps) edges = by_joins(std::move(edges), ids);
  return {ids, placed_from(has_gaps ? 0 : least, edges, options.undirected), {}};
}

template Numbered<NarrowEdge> number_vertices(Dataset<Edge>, const PageRankOptions&, std::int64_t);
template Numbered<NarrowEdge> number_vertices(Dataset<NarrowEdge>, const PageRankOptions&, std::int64_t);
template Numbered<NarrowWeightedEdge> number_vertices(Dataset<WeightedEdge>, const PageRankOptions&, std::int64_t);
template Numbered<NarrowWeightedEdge> number_vertices(Dataset<NarrowWeightedEdge>, const PageRankOptions&,
                                                      std::int64_t);

}  // namespace yoke::pagerank_parts
