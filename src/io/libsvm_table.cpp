#include <fmt/core.h>
#include <tbb/combinable.h>
#include <unistd.h>

#include "io/columns.hpp"
#include "io/dense.hpp"
#include "io/libsvm_rows.hpp"
#include "io/limits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

struct IndexSpan {
  int lowest = 1;
  int highest = 0;

  IndexSpan with(IndexSpan other) const { return {std::min(lowest, other.lowest), std::max(highest, other.highest)}; }
};

void check_indices(IndexSpan row, std::int64_t line, const std::optional<FeatureRange>& expected) {
  const auto [start, count] = expected.value_or(FeatureRange{0, max_columns + 1});
  if (row.lowest >= start && row.highest - start < count) return;
  throw LineError(
      line, whole_line,
      fmt::format("index {} is outside {} {} to {}; renumber or remove it",
                  row.lowest < start ? row.lowest : row.highest,
                  expected ? "the expected features," : "a dense table's limit,", start, start + count - 1));
}

/// A few megabytes of sparse rows can stand for terabytes of zeros.
void refuse_if_mostly_zeros(const Source& sparse, std::int64_t columns, const std::string& name) {
  const std::int64_t bytes = sparse.size() * columns * std::int64_t{sizeof(double)};
  if (bytes <= sysconf(_SC_PHYS_PAGES) * getpagesize() || bytes <= 100 * sparse.pool_bytes()) return;
  throw InputError(fmt::format("{} would take {} GiB as a dense table of {} x {}; choose fewer with --columns", name,
                               bytes >> 30, sparse.size(), columns));
}

/// Spreads sparse rows over the chosen columns.
struct Spreader {
  SourcePointer sparse;
  int first_index;
  std::vector<int> places;
  int columns;
  std::vector<double> origin = {};

  template <class T>
  void operator()(std::int64_t first, std::span<T> output) const {
    const Records rows = sparse->read(first, std::ssize(output) / columns);
    std::vector<double> dense(columns);
    for (T* next = output.data(); const LabelledRow& row : rows.as<LabelledRow>()) {
      const auto& [indices, values] = row.features;
      std::ranges::fill(dense, 0.0);
      for (int i = 0; i < indices.size(); ++i) {
        if (const int place = places[indices[i] - first_index]; place != left_out) dense[place] = values[i];
      }
      store_rows(dense, origin, std::exchange(next, next + columns));
    }
  }
};

}  // namespace

Table libsvm_table(const Engine& engine, const Input& files, const TableInput& input) {
  tbb::combinable<IndexSpan> seen;
  const auto check = [&](const LabelledRow& row, std::int64_t line) {
    const Row<int>& indices = row.features.indices;
    if (indices.size() == 0) return;
    const IndexSpan span{indices[0], indices[indices.size() - 1]};
    check_indices(span, line, input.features);
    IndexSpan& all = seen.local();
    all = all.with(span);
  };
  const SourcePointer sparse = engine.stream<LabelledRow>(libsvm_passes(files, check)).cache().source();
  const auto [lowest, highest] = seen.combine([](IndexSpan a, IndexSpan b) { return a.with(b); });
  const FeatureRange range = input.features.value_or(FeatureRange{lowest, highest - lowest + 1});
  const std::vector<int> chosen = choose_columns(input.columns, {}, range.count, files.name());
  if (sparse->size() == 0 || chosen.empty()) throw holds_no_numbers(files.name());
  refuse_if_mostly_zeros(*sparse, std::ssize(chosen), files.name());

  Spreader spread{sparse, range.first, places_of(chosen, range.count), static_cast<int>(chosen.size())};
  if (input.precision == Precision::CentredFloat) {
    std::vector<double> first_row(chosen.size());
    spread(0, std::span(first_row));
    spread.origin = first_row;
  }
  const auto generate = [&]<class T>(T) { return engine.generate<T>(sparse->size(), spread.columns, spread); };
  Table table{.rows = with_precision(input.precision, false, generate), .origin = spread.origin, .features = range};
  table.notes.set({fmt::format("read LIBSVM features {} to {} as columns; left out the labels", range.first,
                               range.first + range.count - 1)});
  return table;
}

}  // namespace yoke::io
