#include "yoke/jobs/pagerank.hpp"

#include <fmt/core.h>

#include <charconv>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "yoke/io/lines.hpp"
#include "yoke/yoke.hpp"

namespace yoke::cli {
namespace {

/// The ids that are no numbers. The reader's codes for them vary from run to run; these new ones, from -count to -1,
/// follow the order of their bytes.
class Names {
 public:
  Names(const Engine& engine, std::vector<std::string> by_code) : sorted_(by_code.size()), new_codes_(by_code.size()) {
    const auto count = std::ssize(by_code);
    if (count == 0) return;
    const std::vector<std::int64_t> order =
        engine.range(count).sort_by([&](std::int64_t i) { return std::string_view(by_code[i]); }).collect();
    engine.parallel_for(count, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        new_codes_[order[i]] = static_cast<int>(i - count);
        sorted_[i] = std::move(by_code[order[i]]);
      }
    });
  }

  template <class E>
  Dataset<E> recode(Dataset<E> edges) const {
    auto recode_ends = [](auto ctx, auto edge, auto new_codes) {
      for (auto end : {&E::source, &E::target}) {
        auto& id = yoke::field(edge, end);
        ctx.when(id < 0, [&] { id = new_codes[-1 - id]; });
      }
      return edge;
    };
    if (new_codes_.empty()) return edges;
    return std::move(edges).drain().transform(recode_ends, yoke::broadcast(new_codes_));
  }

  void spell(std::int64_t id, std::string& text) const {
    if (id >= 0) return append(text, id);
    append(text, sorted_.end()[id]);
  }

  std::int64_t id_of(std::string_view spelling) const {
    std::int64_t id = -1;
    std::from_chars(spelling.begin(), spelling.end(), id);
    if (id >= 0 && std::to_string(id) == spelling) return id;
    const auto found = std::ranges::lower_bound(sorted_, spelling, std::less());
    if (found == sorted_.end() || *found != spelling) {
      throw InputError(fmt::format("the personalised id \"{}\" is no vertex of the graph", spelling));
    }
    return found - sorted_.end();
  }

 private:
  std::vector<std::string> sorted_;
  std::vector<int> new_codes_;
};

std::vector<VertexValue> personalisation(const Flags& flags, const Engine& engine, const Names& names) {
  std::vector<VertexValue> favoured;
  for (const std::string& id : flags.list("personalize")) favoured.push_back({names.id_of(id), 1});
  if (!flags.has("personalize-file")) return favoured;
  auto parse = [&](std::string_view line, auto& emit) {
    if (line.find_first_not_of(" \t") == std::string_view::npos) return;
    const std::size_t tab = line.find('\t');
    double weight = 1;
    if (tab != std::string_view::npos) {
      const auto [end, error] = std::from_chars(line.begin() + tab + 1, line.end(), weight);
      if (error != std::errc{} || end != line.end()) throw InputError("a line is an id, or an id, a tab and a weight");
    }
    emit({names.id_of(line.substr(0, tab)), weight});
  };
  read_lines_as<VertexValue>(engine, {flags.text("personalize-file")}, parse).for_each([&](auto one) {
    favoured.push_back(one);
  });
  if (favoured.empty()) throw InputError(flags.text("personalize-file") + " names no vertex");
  return favoured;
}

EdgeInput edge_input(const Flags& flags) {
  const TableInput table = table_input(flags);
  return {table.paths,
          table.format,
          flags.text_or_empty("source-column"),
          flags.text_or_empty("target-column"),
          flags.text_or_empty("weight-column"),
          table.header,
          table.decimal,
          flags.has("undirected")};
}

template <class E>
void rank_graph(const Flags& flags) {
  PageRankOptions options{flags.number("damping"), flags.count("max-iter", 0), flags.number("tol"),
                          flags.has("undirected")};
  if (options.damping < 0 || options.damping > 1) throw UsageError("--damping must lie between 0 and 1");
  if (options.tolerance < 0) throw UsageError("--tol cannot be negative");
  const std::int64_t top = top_count(flags);
  const EdgeInput input = edge_input(flags);
  Invocation job(
      flags, flags.has("personalize-file") ? std::vector{flags.text("personalize-file")} : std::vector<std::string>());

  const auto [unread, facts] = read_edges<E>(job.engine(), input);
  CachedEdges<E> edges = cache_edges(unread);
  job.say_notes(facts->notes());
  const Names names(job.engine(), facts->names());
  options.declared_vertices = facts->declared_vertices();
  options.personalisation = personalisation(flags, job.engine(), names);

  job.begin(Invocation::Phase::Compute);
  job.progress().set_title("indexing");
  options.on_iteration = [&](int done) { job.progress().set_title(fmt::format("step {}", done + 1)); };
  const std::int64_t edge_count = std::visit([](const auto& cached) { return cached.size(); }, edges);
  auto rank = [&](auto& cached) { return pagerank(job.engine(), names.recode(std::move(cached)), options); };
  const PageRankResult result = std::visit(rank, edges);
  // As unsigned numbers, names come after the ids that are numbers.
  const Dataset<VertexValue> ranked = result.ranks.top(top, [](const VertexValue& vertex) {
    return std::pair(descending(vertex.value), static_cast<std::uint64_t>(vertex.key));
  });

  job.begin(Invocation::Phase::Write);
  write_lines(job.output(), ranked, [&](const VertexValue& vertex, std::string& line) {
    names.spell(vertex.key, line);
    append(line, '\t', vertex.value);
  });
  job.say(fmt::format("{} vertices and {} edges, ranked in {} steps", result.ranks.size(), edge_count,
                      result.iteration_seconds.size()));
  if (!result.converged && options.tolerance > 0)
    job.say("note: --max-iter was reached before --tol; the ranks were still changing");
  job.finish({result.iteration_seconds,
              {{"vertices", result.ranks.size()}, {"edges", edge_count}, {"converged", result.converged}},
              {"L1 change of the ranks", result.changes}});
}

}  // namespace

void pagerank_command(Arguments arguments) {
  const FlagGroup own{
      "",
      {{"damping", "D", "The chance of following an edge, and not jumping", "0.85"},
       {"max-iter", "N", "The most steps", "1000"},
       {"tol", "T", "Stop when the ranks change by less in all; 0: run exactly --max-iter steps", "1e-6"},
       {"undirected", "", "Each edge leads both ways"},
       {"weighted", "", "Follow edges in proportion to their weights"},
       {"personalize", "IDS", "Jump only to these vertices, given with commas between them"},
       {"personalize-file", "FILE", "The same from lines of an id, or of an id, a tab and a weight"},
       {"top", "N", "Print only the N highest"}}};
  FlagGroup edges{"Edges",
                  {{"format", "NAME", "csv, tsv, semicolon, space or mtx (default: told from the content)"},
                   {"source-column", "NAME|N", "Default: the one so named, or the first"},
                   {"target-column", "NAME|N", "Default: the one so named, or the second"},
                   {"weight-column", "NAME|N", "Implies --weighted. Default: the one so named, or the third"}}};
  std::ranges::copy(dialect_flags(), std::back_inserter(edges.flags));
  const Flags flags("yoke pagerank INPUT...", "Prints each vertex of an edge list and its PageRank, highest first.",
                    {own, edges, job_flags()}, arguments);
  if (flags.has("weighted") || flags.has("weight-column")) return rank_graph<WeightedEdge>(flags);
  rank_graph<Edge>(flags);
}

}  // namespace yoke::cli
