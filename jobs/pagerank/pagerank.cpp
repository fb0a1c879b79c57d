// The power method: each vertex shares its rank among its edges, and its next rank is what the edges into it bring.
// What damping and sinks take away is spread again by the odds of a random jump.

#include "yoke/jobs/pagerank.hpp"

#include <fmt/core.h>

#include <cmath>

#include "graph.hpp"
#include "yoke/stopwatch.hpp"
#include "yoke/yoke.hpp"

namespace yoke {
namespace {

using namespace pagerank_parts;

void check(const PageRankOptions& options) {
  if (!(options.damping >= 0 && options.damping <= 1)) throw UsageError("the damping must lie between 0 and 1");
  if (options.max_iterations < 0) throw UsageError("the number of iterations cannot be negative");
  if (std::isnan(options.tolerance) || options.tolerance < 0) throw UsageError("the tolerance must be 0 or more");
}

/// For each vertex, the chance that a jump lands on it.
Dataset<double> jump_odds(const Dataset<std::int64_t>& ids, const std::vector<VertexValue>& personalisation) {
  Lookup<std::int64_t> favoured;
  std::vector<double> odds{personalisation.empty() ? 1.0 : 0.0};  // first, those of any other vertex
  for (const auto& [id, weight] : personalisation) {
    if (!std::isfinite(weight) || weight < 0) throw InputError("a personalised weight is negative or not finite");
    odds.resize(std::max<std::size_t>(odds.size(), favoured.add(id) + 2));
    odds[favoured.find(id) + 1] += weight;
  }
  const double total =
      personalisation.empty() ? static_cast<double>(ids.size()) : std::reduce(odds.begin(), odds.end());
  if (total == 0 || !std::isfinite(total)) throw InputError("the personalised weights must have a finite sum above 0");
  for (double& chance : odds) chance /= total;

  const Counter found;
  auto look_up = [](auto ctx, auto id, auto favoured, auto odds, auto found) {
    const auto place = favoured.find(ctx, id) + 1;
    *found += yoke::min(place, 1);
    return odds[place];
  };
  Dataset<double> jumps = ids.transform(look_up, yoke::broadcast(favoured), yoke::broadcast(odds), found);
  if (const std::int64_t missing = favoured.size() - found.value(); missing > 0) {
    throw InputError(
        fmt::format("{} of the {} personalised ids are no vertices of the graph", missing, favoured.size()));
  }
  return jumps;
}

struct Step {
  double damping;
  double jumping;  // the rank that moves by jumps
};

struct Tally {
  double change;
  double in_sinks;
};

auto next_rank(const auto& received, const auto& jump, const auto& step) {
  const auto& [damping, jumping] = step;
  return damping * received + jumping * jump;
}

auto share_of(const auto& rank, const auto& out_weight) { return yoke::select(out_weight > 0, rank / out_weight, 0.0); }

auto tally_of(const auto& rank, const auto& before, const auto& out_weight) {
  return yoke::make<Tally>(yoke::abs(rank - before), yoke::select(out_weight > 0, 0.0, rank));
}

/// Takes steps from the ranks that gave `last`, until they settle. `advance(step)` takes one, and returns its tally.
void iterate(Tally last, const std::function<Tally(const Step&)>& advance, const PageRankOptions& options,
             PageRankResult& result) {
  for (Stopwatch watch; !result.converged && std::ssize(result.changes) < options.max_iterations;) {
    last = advance({options.damping, 1 - options.damping + options.damping * last.in_sinks});
    if (!std::isfinite(last.change)) throw InputError("a vertex's weights sum to less than 1e-308: scale them up");
    result.changes.push_back(last.change);
    result.converged = last.change < options.tolerance;
    result.iteration_seconds.push_back(watch.lap());
    if (options.on_iteration) options.on_iteration(static_cast<int>(result.changes.size()));
  }
}

/// Each vertex fetches the shares of its sources. `jumps` is an argument that gives each slot its odds.
template <class Link>
void rank_by_pulling(const Graph<Link>& graph, const Dataset<int>& slots, const auto& jumps,
                     const PageRankOptions& options, PageRankResult& result) {
  const State<double> ranks(slots.size());
  {
    const State<double> shares(slots.size());
    auto settle = [](auto ctx, auto out_weight, auto next, auto rank, auto share) {
      ctx.emit(tally_of(next, *rank, out_weight));
      *rank = next;
      *share = share_of(next, out_weight);
    };
    auto pull = [=](auto ctx, auto links, auto out_weight, auto jump, auto rank, auto share, auto shares, auto step) {
      settle(ctx, out_weight, next_rank(yoke::gathered_sum(ctx, links, shares), jump, step), rank, share);
    };
    auto advance = [&](const Step& step) {
      return graph.links
          .map(pull, graph.out_weights, jumps, ranks, shares, yoke::broadcast(shares), yoke::broadcast(step))
          .reduce(yoke::sum<Tally>);
    };
    iterate(graph.out_weights.map(settle, jumps, ranks, shares).reduce(yoke::sum<Tally>), advance, options, result);
  }
  auto name = [](auto /*ctx*/, auto id, auto slot, auto ranks) { return yoke::make<VertexValue>(id, ranks[slot]); };
  result.ranks = graph.ids.transform(name, slots, yoke::broadcast(ranks));
}

/// Each vertex sends its share to its targets through a shuffle, which needs no memory for the vertices.
template <class Link>
void rank_by_pushing(const Graph<Link>& graph, const PageRankOptions& options, PageRankResult& result) {
  auto push = [](auto ctx, auto links, auto rank, auto out_weight) {
    const auto share = share_of(rank, out_weight);
    for (auto link : links) ctx.emit(parts_of(link).first, share * parts_of(link).second);
  };
  auto receive = [](auto ctx, auto amounts, auto jump, auto step) {
    auto received = ctx.var(0.0);
    for (auto amount : amounts) received += amount;
    return next_rank(received, jump, step);
  };
  auto measure = [](auto ctx, auto rank, auto before, auto out_weight) {
    ctx.emit(tally_of(rank, before, out_weight));
  };

  const Dataset<double> jumps = jump_odds(graph.ids, options.personalisation);
  Dataset<double> ranks = jumps;
  auto settle = [&](const Dataset<double>& next) {
    return next.map(measure, std::exchange(ranks, next), graph.out_weights).reduce(yoke::sum<Tally>);
  };
  auto advance = [&](const Step& step) {
    return settle(graph.links.map(push, ranks, graph.out_weights)
                      .template group_to_index<double>(ranks.size())
                      .transform(receive, jumps, yoke::broadcast(step)));
  };
  iterate(settle(jumps), advance, options, result);
  result.ranks =
      graph.ids.transform([](auto /*ctx*/, auto id, auto rank) { return yoke::make<VertexValue>(id, rank); }, ranks);
}

Dataset<double> in_slots(const Dataset<double>& values, const Dataset<int>& slots) {
  auto place = [](auto ctx, auto value, auto slot) { ctx.emit(slot, value); };
  return slots.engine().from(values.map(place, slots).reduce_to_index(slots.size(), yoke::sum<double>)).cache();
}

template <class Link>
PageRankResult rank(const Graph<Link>& graph, const PageRankOptions& options) {
  PageRankResult result{graph.ids.engine().from(std::vector<VertexValue>())};
  if (!graph.slots) {
    rank_by_pushing(graph, options, result);
  } else if (options.personalisation.empty()) {
    rank_by_pulling(graph, *graph.slots, yoke::broadcast(1 / static_cast<double>(graph.ids.size())), options, result);
  } else {
    const Dataset<double> jumps = in_slots(jump_odds(graph.ids, options.personalisation), *graph.slots);
    rank_by_pulling(graph, *graph.slots, jumps, options, result);
  }
  return result;
}

}  // namespace

template <class E>
PageRankResult pagerank(const Engine& engine, Dataset<E> edges, const PageRankOptions& options) {
  check(options);
  auto build = [&]<class Cached>(Dataset<Cached> cached) { return build_graph(engine, std::move(cached), options); };
  if constexpr (!std::is_same_v<E, NarrowOf<E>>) {
    if (!edges.source()->cached() && !edges.source()->in_memory())
      return rank(std::visit(build, cache_edges(edges)), options);
  }
  edges = edges.cache();
  return rank(build(std::move(edges)), options);
}

template PageRankResult pagerank(const Engine&, Dataset<Edge>, const PageRankOptions&);
template PageRankResult pagerank(const Engine&, Dataset<NarrowEdge>, const PageRankOptions&);
template PageRankResult pagerank(const Engine&, Dataset<WeightedEdge>, const PageRankOptions&);
template PageRankResult pagerank(const Engine&, Dataset<NarrowWeightedEdge>, const PageRankOptions&);

}  // namespace yoke
