#include "numbering.hpp"

#include <limits>

#include "yoke/yoke.hpp"

namespace yoke::pagerank_parts {
namespace {

constexpr std::int64_t most_vertices = 1 << 29;

// What building and ranking a graph keep in memory, in bytes.
constexpr std::int64_t per_possible_id = 8;
constexpr std::int64_t per_vertex = 26;
constexpr std::int64_t per_hashed_id = 28;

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

/// Through an array over [least, least + range). None if that and the vertices need more than `memory`.
template <class E>
std::optional<Numbered<E>> by_array(const Dataset<E>& edges, std::int64_t declared, std::int64_t least,
                                    std::int64_t range, std::int64_t memory) {
  if (range * per_possible_id > memory) return {};
  auto mark = [](auto ctx, auto edge, auto least) {
    const auto [source, target] = ends_of<E>(edge);
    ctx.emit(source - least, std::uint8_t{1});
    ctx.emit(target - least, std::uint8_t{1});
  };
  auto is_vertex = edges.map(mark, yoke::broadcast(least)).reduce_to_index(range, yoke::maximum<std::uint8_t>);
  if (declared > 0) std::fill_n(is_vertex.begin() + (1 - least), declared, 1);
  if (range * per_possible_id + std::ranges::count(is_vertex, 1) * per_vertex > memory) return {};

  LargeVector<int> numbers(range);
  Collector ids(budget_of(*edges.runtime()), Layout::of<std::int64_t>());
  for (int i = 0, vertices = 0; i < range; ++i) {
    numbers[i] = vertices;
    vertices += is_vertex[i];
    if (is_vertex[i] != 0) ids.add(least + i);
  }
  return Numbered<E>{{edges.runtime(), ids.finish()}, edges, least, std::move(numbers)};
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
Numbered<E> by_lookup(const Dataset<E>& edges, const Dataset<std::int64_t>& ids) {
  Lookup<std::int64_t> known;
  LargeVector<int> numbers;
  ids.for_each([&](std::int64_t id) { numbers.push_back(known.add(id)); });
  auto renumber = [](auto ctx, auto edge, auto known) {
    for (auto end : {&E::source, &E::target}) yoke::field(edge, end) = known.find(ctx, yoke::field(edge, end));
    return edge;
  };
  return {ids, edges.transform(renumber, yoke::broadcast(known)), 0, std::move(numbers)};
}

/// Needs no memory for the vertices. Each round numbers the sources and turns the edges around.
template <class E>
Numbered<E> by_joins(Dataset<E> edges, const Dataset<std::int64_t>& ids) {
  const auto numbers =
      ids.map([](auto ctx, auto id) { ctx.emit(id, ctx.index()); }).template pairs<std::int64_t, std::int64_t>();
  auto by_source = [](auto ctx, auto edge) { ctx.emit(yoke::field(edge, &E::source), edge); };
  auto turn = [](auto /*ctx*/, auto joined) {
    auto [id, edge, number] = joined;
    yoke::field(edge, &E::source) = std::exchange(yoke::field(edge, &E::target), number);
    return edge;
  };
  for (int round = 0; round < 2; ++round)
    edges = yoke::join(edges.map(by_source).template pairs<std::int64_t, E>(), numbers).transform(turn);
  return {ids, edges, 0, {}};
}

}  // namespace

template <class E>
Numbered<E> number_vertices(const Dataset<E>& edges, std::int64_t declared, std::int64_t memory) {
  constexpr const char* too_many = "a graph may have up to 2^29 vertices";
  if (declared > most_vertices) throw InputError(too_many);
  const auto [least, greatest, weights_are_valid] = bounds_of(edges, declared);
  if (least > greatest) throw InputError("the graph has no edges");
  if (!weights_are_valid) throw InputError("an edge's weight is negative, or not a number of at most 1e290");

  const std::uint64_t span = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  if (std::cmp_less(span, std::min(2 * edges.size() + declared, most_vertices))) {
    if (auto numbered = by_array(edges, declared, least, static_cast<std::int64_t>(span) + 1, memory))
      return std::move(*numbered);
  }
  const Dataset<std::int64_t> ids = distinct_ids(edges, declared);
  if (ids.size() > most_vertices) throw InputError(too_many);
  if (ids.size() * (per_vertex + per_hashed_id) <= memory) return by_lookup(edges, ids);
  const bool has_gaps = std::cmp_not_equal(ids.size() - 1, span);
  return has_gaps ? by_joins(edges, ids) : Numbered<E>{ids, edges, least, {}};
}

template Numbered<Edge> number_vertices(const Dataset<Edge>&, std::int64_t, std::int64_t);
template Numbered<WeightedEdge> number_vertices(const Dataset<WeightedEdge>&, std::int64_t, std::int64_t);

}  // namespace yoke::pagerank_parts
