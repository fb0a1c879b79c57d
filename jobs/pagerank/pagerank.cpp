// The power method: each vertex shares its rank among its edges, and pulls its next rank from the edges into it.
// What damping and sinks take away is spread again by the odds of a random jump.

#include "yoke/jobs/pagerank.hpp"

#include <fmt/core.h>

#include <cmath>

#include "graph.hpp"
#include "yoke/stopwatch.hpp"
#include "yoke/yoke.hpp"

namespace yoke {
namespace {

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
  const double total = personalisation.empty() ? static_cast<double>(ids.size()) : std::reduce(odds.begin(), odds.end());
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
    throw InputError(fmt::format("{} of the {} personalised ids are no vertices of the graph", missing, favoured.size()));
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

std::vector<double> shares_of(const Dataset<double>& ranks, const Dataset<double>& out_weights) {
  auto share = [](auto /*ctx*/, auto rank, auto out_weight) { return yoke::select(out_weight > 0, rank / out_weight, 0.0); };
  return ranks.transform(share, out_weights).collect();
}

}  // namespace

template <class E>
PageRankResult pagerank(const Engine& engine, Dataset<E> edges, const PageRankOptions& options) {
  check(options);
  const auto [ids, out_weights, in_links] = pagerank_parts::build_graph(engine, Dataset<E>(std::move(edges)).cache(), options);
  const Dataset<double> jumps = jump_odds(ids, options.personalisation);

  auto pull = [](auto ctx, auto links, auto jump, auto shares, auto step) {
    auto received = ctx.var(0.0);
    for (auto link : links) {
      if constexpr (std::is_same_v<E, Edge>) {
        received += shares[link];
      } else {
        const auto& [source, weight] = link;
        received += shares[source] * weight;
      }
    }
    const auto& [damping, jumping] = step;
    return damping * received + jumping * jump;
  };

  std::vector<double> seconds;
  bool converged = false;
  Dataset<double> ranks = jumps;
  Tally last = tally(ranks, ranks, out_weights);
  for (Stopwatch watch; !converged && std::ssize(seconds) < options.max_iterations;) {
    const Step step{options.damping, 1 - options.damping + options.damping * last.in_sinks};
    const Dataset<double> next = in_links.transform(pull, jumps, yoke::broadcast(shares_of(ranks, out_weights)), yoke::broadcast(step));
    last = tally(next, std::exchange(ranks, next), out_weights);
    converged = last.change < options.tolerance;
    seconds.push_back(watch.lap());
    if (options.on_iteration) options.on_iteration(static_cast<int>(seconds.size()));
  }
  auto name = [](auto /*ctx*/, auto id, auto rank) { return yoke::make<VertexValue>(id, rank); };
  return {ids.transform(name, ranks), std::move(seconds), converged};
}

template PageRankResult pagerank(const Engine&, Dataset<Edge>, const PageRankOptions&);
template PageRankResult pagerank(const Engine&, Dataset<WeightedEdge>, const PageRankOptions&);

}  // namespace yoke
