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

Tally tally(const Dataset<double>& ranks, const Dataset<double>& before, const Dataset<double>& out_weights) {
  auto measure = [](auto ctx, auto rank, auto before, auto out_weight) {
    ctx.emit(yoke::make<Tally>(yoke::abs(rank - before), yoke::select(out_weight > 0, 0.0, rank)));
  };
  return ranks.map(measure, before, out_weights).reduce(yoke::sum<Tally>);
}

/// `by_slot` is room for each vertex's share, where links lead in.
template <class E>
Dataset<double> next_ranks(const Graph<E>& graph, const Dataset<double>& ranks, const Dataset<double>& jumps,
                           const Step& step, LargeVector<double>& by_slot) {
  auto share = [](auto /*ctx*/, auto rank, auto out_weight) {
    return yoke::select(out_weight > 0, rank / out_weight, 0.0);
  };
  auto new_rank = [](auto ctx, auto incoming, auto jump, auto step, auto worth_of) {
    auto received = ctx.var(0.0);
    for (auto one : incoming) received += worth_of(one);
    const auto& [damping, jumping] = step;
    return damping * received + jumping * jump;
  };
  if (!graph.slots.empty()) {
    auto with_slot = [=](auto ctx, auto rank, auto out_weight, auto slot) {
      return yoke::make<KeyValue<int, double>>(slot, share(ctx, rank, out_weight));
    };
    ranks.transform(with_slot, graph.out_weights, ranks.engine().from(graph.slots))
        .for_each_run([&](const auto& for_records) {
          for_records([&](const auto& one) { by_slot[one.key] = one.value; });
          return [] {};
        });
    auto pull = [=](auto ctx, auto links, auto jump, auto step, auto shares) {
      return new_rank(ctx, links, jump, step,
                      [&](auto link) { return shares[parts_of(link).first] * parts_of(link).second; });
    };
    return graph.links.transform(pull, jumps, yoke::broadcast(step), yoke::broadcast(by_slot));
  }
  auto push = [](auto ctx, auto links, auto share) {
    for (auto link : links) ctx.emit(parts_of(link).first, share * parts_of(link).second);
  };
  auto receive = [=](auto ctx, auto amounts, auto jump, auto step) {
    return new_rank(ctx, amounts, jump, step, [](auto amount) { return amount; });
  };
  return graph.links.map(push, ranks.transform(share, graph.out_weights))
      .template group_to_index<double>(ranks.size())
      .transform(receive, jumps, yoke::broadcast(step));
}

}  // namespace

template <class E>
PageRankResult pagerank(const Engine& engine, Dataset<E> edges, const PageRankOptions& options) {
  check(options);
  const Graph<E> graph = build_graph(engine, Dataset<E>(std::move(edges)).cache(), options);
  const Dataset<double> jumps = jump_odds(graph.ids, options.personalisation);

  std::vector<double> seconds;
  std::vector<double> changes;
  bool converged = false;
  Dataset<double> ranks = jumps;
  LargeVector<double> by_slot(graph.slots.size());
  Tally last = tally(ranks, ranks, graph.out_weights);
  for (Stopwatch watch; !converged && std::ssize(seconds) < options.max_iterations;) {
    const Step step{options.damping, 1 - options.damping + options.damping * last.in_sinks};
    const Dataset<double> next = next_ranks(graph, ranks, jumps, step, by_slot);
    last = tally(next, std::exchange(ranks, next), graph.out_weights);
    if (!std::isfinite(last.change)) throw InputError("a vertex's weights sum to less than 1e-308: scale them up");
    changes.push_back(last.change);
    converged = last.change < options.tolerance;
    seconds.push_back(watch.lap());
    if (options.on_iteration) options.on_iteration(static_cast<int>(seconds.size()));
  }
  auto name = [](auto /*ctx*/, auto id, auto rank) { return yoke::make<VertexValue>(id, rank); };
  return {graph.ids.transform(name, ranks), std::move(seconds), converged, std::move(changes)};
}

template PageRankResult pagerank(const Engine&, Dataset<Edge>, const PageRankOptions&);
template PageRankResult pagerank(const Engine&, Dataset<WeightedEdge>, const PageRankOptions&);

}  // namespace yoke
