#pragma once

// From any ids to places: small numbers in the same order, of which not all need be vertices.

#include "graph.hpp"
#include "yoke/broadcast.hpp"
#include "yoke/gather.hpp"

namespace yoke::pagerank_parts {

struct Direction {
  int least;
  bool undirected;
};

/// Narrow edges whose ends, less `direction.least`, are places.
template <class E>
struct PlacedEdges {
  Dataset<E> edges;
  Direction direction;

  /// Maps `visit(ctx, from, to, edge, tables...)` over each way that an edge leads between two places. A table is a
  /// vector with an element for each place.
  auto map_ways(const auto& visit, const auto&... tables) const {
    auto each_way = [visit](auto ctx, auto edge, auto direction, auto... tables) {
      const auto& least = yoke::field(direction, &Direction::least);
      [[maybe_unused]] auto places_of = [&](const auto& later) {
        return std::array{later.source - least, later.target - least};
      };
      (yoke::prefetch_for_later<E>(ctx, tables, places_of), ...);
      const auto ends = ends_of<E>(edge);
      visit(ctx, ends.first - least, ends.second - least, edge, tables...);
      ctx.when(yoke::field(direction, &Direction::undirected), [&] {
        ctx.when(ends.first != ends.second,
                 [&] { visit(ctx, ends.second - least, ends.first - least, edge, tables...); });
      });
    };
    return edges.map(each_way, yoke::broadcast(direction), yoke::broadcast(tables)...);
  }
};

/// The degrees at each place, each up to a limit.
struct Census {
  static constexpr std::uint32_t most_out = (1U << 31) - 1;
  static constexpr std::uint8_t most_in = 63;

  std::vector<std::uint32_t> out_degrees;
  std::vector<std::uint8_t> in_degrees;
  /// The places of the vertices, in rising order.
  Dataset<int> vertices;
};

template <class E>
struct Numbered {
  /// Of the vertices, in rising order.
  Dataset<std::int64_t> ids;
  PlacedEdges<E> placed;
  /// None if the vertices do not fit in memory. Every place is then a vertex.
  std::optional<Census> census;
};

/// `memory` is for the arrays over vertices. Throws InputError for an unfit graph.
template <class E>
Numbered<NarrowOf<E>> number_vertices(Dataset<E> edges, const PageRankOptions& options, std::int64_t memory);

}  // namespace yoke::pagerank_parts
