// Storing edges with ids of 32 bits, for as long as they fit.

#include "yoke/collector.hpp"
#include "yoke/io/edges.hpp"

namespace yoke {
namespace {

template <class To, class From>
To with_ids_of(const From& edge) {
  using Id = decltype(To::source);
  if constexpr (weighted_edge<To>) {
    return {static_cast<Id>(edge.source), static_cast<Id>(edge.target), edge.weight};
  } else {
    return {static_cast<Id>(edge.source), static_cast<Id>(edge.target)};
  }
}

/// None if an id does not fit.
template <class E>
std::optional<Records> narrowed(const Records& edges) {
  const std::shared_ptr<std::byte> rows = allocate(edges.count * sizeof(NarrowOf<E>));
  auto* next = reinterpret_cast<NarrowOf<E>*>(rows.get());
  std::int64_t lost_bits = 0;
  for (const E& edge : edges.as<E>()) {
    const auto narrow = *next++ = with_ids_of<NarrowOf<E>>(edge);
    lost_bits |= (narrow.source ^ edge.source) | (narrow.target ^ edge.target);
  }
  return lost_bits == 0 ? std::optional(Records{rows, edges.count}) : std::nullopt;
}

}  // namespace

template <class E>
CachedEdges<E> cache_edges(const Dataset<E>& edges) {
  Budget& budget = budget_of(*edges.runtime());
  // The edges before the first run with a wide id, and the rest.
  Collector head(budget, Layout::of<NarrowOf<E>>());
  std::optional<Collector> rest;
  scan(*edges.runtime(), edges.source(), [&](const Records& run) {
    return [&, run, narrow = narrowed<E>(run)] {
      if (!narrow && !rest) rest.emplace(budget, Layout::of<E>());
      return rest ? rest->adopt(run) : head.adopt(*narrow);
    };
  });
  Dataset<NarrowOf<E>> narrow(edges.runtime(), head.finish());
  if (!rest) return narrow;
  Dataset<E> wide(edges.runtime(), rest->finish());
  if (narrow.size() == 0) return wide;

  Collector all(budget, Layout::of<E>());
  auto add = [&](const auto& edge) { all.add(with_ids_of<E>(edge)); };
  std::move(narrow).drain().for_each(add);
  std::move(wide).drain().for_each(add);
  return Dataset<E>(edges.runtime(), all.finish());
}

template CachedEdges<Edge> cache_edges(const Dataset<Edge>&);
template CachedEdges<WeightedEdge> cache_edges(const Dataset<WeightedEdge>&);

}  // namespace yoke
