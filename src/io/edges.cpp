#include "yoke/io/edges.hpp"

#include <fmt/core.h>

#include "io/edge_parser.hpp"
#include "yoke/io/notes.hpp"

namespace yoke {
namespace io {
namespace {

struct GatheredFacts final : EdgeFacts {
  std::vector<std::string> names() const override { return name_table.names(); }
  std::vector<std::string> notes() const override { return latest_notes.lines(); }
  std::int64_t declared_vertices() const override { return vertices; }

  NameTable name_table;
  Notes latest_notes;
  std::atomic<std::int64_t> vertices = 0;
};

template <class E>
class EdgePass final : public Pass {
 public:
  EdgePass(EdgeInput input, std::shared_ptr<GatheredFacts> facts)
      : input_(std::move(input)), facts_(std::move(facts)) {}

  Part begin(ByteSource& source) override {
    const auto layout = std::make_shared<const EdgeLayout>(layout_of(sample_text(source), source.name()));
    source.take(layout->heading.bytes);
    const Boundary boundary =
        layout->is_by_lines() ? record_boundary() : record_boundary(layout->separator, is_edge_comment);
    const auto parse = [this, layout](const Bytes& piece) {
      const ParsedEdges parsed = parse_edges<E>(piece.view, *layout, facts_->name_table);
      return Parsed{parsed.edges, parsed.lines, [this, parsed](const Place& place, Records&) {
                      skipped_.add(parsed.skipped, place);
                      entries_ += parsed.entries;
                    }};
    };
    return text_part(source, boundary, parse, layout->heading.lines);
  }

  void end() override {
    if (first_ && first_->matrix && entries_ != declared_entries_) {
      throw InputError(
          fmt::format("{} declares {} as its number of entries, but holds {}; copy it again, or correct the size line",
                      source_name(input_.paths[0]), declared_entries_, entries_));
    }
    facts_->vertices = vertices_;
    facts_->latest_notes.set(skipped_.after(first_ ? first_->notes : std::vector<std::string>{}));
  }

 private:
  static constexpr bool is_weighted = weighted_edge<E>;

  EdgeLayout layout_of(std::string_view sample, const std::string& file) {
    std::optional<EdgeLayout> layout;
    if (is_matrix_market(sample) || (lower_case(input_.format) == "mtx" && !first_ && !sample.empty())) {
      if (first_ && !first_->matrix)
        throw LineError(0, whole_line, "a matrix follows an edge list; give parts of one format");
      if (!(input_.source_column + input_.target_column + input_.weight_column).empty()) {
        throw UsageError(fmt::format("{} is a Matrix Market file, whose columns are fixed; choose none", file));
      }
      layout = read_matrix_heading(sample, is_weighted);
      if (input_.undirected) layout->matrix->is_symmetric = false;
      vertices_ = std::max(vertices_, layout->matrix->size);
      declared_entries_ += layout->matrix->entries;
    } else {
      layout = detect_edge_layout(sample, file, input_, is_weighted, first_ ? &*first_ : nullptr);
    }
    if (!first_) first_ = layout;
    return layout.value_or(EdgeLayout{.weight = is_weighted ? 2 : left_out});
  }

  EdgeInput input_;
  std::shared_ptr<GatheredFacts> facts_;
  std::optional<EdgeLayout> first_;
  std::int64_t vertices_ = 0;
  std::int64_t declared_entries_ = 0;
  std::int64_t entries_ = 0;
  SkippedNotes skipped_;
};

}  // namespace
}  // namespace io

template <class E>
EdgeList<E> read_edges(const Engine& engine, const EdgeInput& input) {
  io::check_dialect(input.format, {"mtx"}, input.decimal);
  const auto facts = std::make_shared<io::GatheredFacts>();
  return {engine.stream<E>(io::passes<io::EdgePass<E>>(io::Input(input.paths), input, facts)), facts};
}

template EdgeList<Edge> read_edges(const Engine&, const EdgeInput&);
template EdgeList<WeightedEdge> read_edges(const Engine&, const EdgeInput&);

}  // namespace yoke
