#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include "io/columns.hpp"
#include "io/libsvm.hpp"
#include "io/limits.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

/// The rows of one chunk. They stay sparse until the last index of the input is known.
struct SparseRows {
  std::vector<Feature> features;
  std::vector<std::size_t> row_ends;
  int lowest_index = 1;
  int highest_index = 0;
  std::int64_t first_row = 0;
};

class LibsvmReader final : public TableReader {
 public:
  explicit LibsvmReader(const TableInput& input) : input_(input) {}

  void read(ByteSource& part, Chunking chunking) override {
    sample_text(part);
    if (name_.empty()) name_ = part.name();
    parse_chunks(part, chunking, [this](std::string_view text) {
      auto chunk = std::make_shared<SparseRows>();
      std::int64_t line = 0;
      for (; !text.empty(); ++line) parse_line(take_line(text), line, *chunk);
      return ParsedChunk{line, [this, chunk](std::int64_t) { commit(std::move(*chunk)); }};
    });
  }

  Table finish() override {
    const FeatureRange range =
        input_.features.value_or(FeatureRange{lowest_index_, highest_index_ - lowest_index_ + 1});
    const std::vector<int> chosen = choose_columns(input_.columns, {}, range.count, name_);
    const std::vector<int> places = places_of(chosen, range.count);
    refuse_if_beyond_memory(std::ssize(chosen));

    auto values = Matrix<double>::uninitialised(rows_, static_cast<int>(chosen.size()));
    tbb::parallel_for(std::size_t{0}, chunks_.size(), [&](std::size_t i) {
      const SparseRows chunk = std::move(chunks_[i]);
      std::size_t next = 0;
      for (std::int64_t row = chunk.first_row; const std::size_t row_end : chunk.row_ends) {
        const std::span<double> dense = values[row++];
        std::ranges::fill(dense, 0.0);
        for (; next < row_end; ++next) {
          const auto [index, value] = chunk.features[next];
          if (const int place = places[index - range.first]; place != left_out) dense[place] = value;
        }
      }
    });
    const auto note = fmt::format("read LIBSVM features {} to {} as columns; left out the labels", range.first,
                                  range.first + range.count - 1);
    return {std::move(values), {}, {note}, range};
  }

 private:
  void parse_line(std::string_view text, std::int64_t line, SparseRows& chunk) const {
    const std::size_t first = chunk.features.size();
    if (!parse_libsvm_line(text, line, chunk.features)) return;
    chunk.row_ends.push_back(chunk.features.size());
    if (chunk.features.size() == first) return;

    const int lowest = chunk.features[first].index;
    const int highest = chunk.features.back().index;
    const auto [start, count] = input_.features.value_or(FeatureRange{0, max_columns + 1});
    if (lowest < start || highest - start >= count) {
      throw LineError(
          line, whole_line,
          fmt::format("index {} is outside {} {} to {}; renumber or remove it", lowest < start ? lowest : highest,
                      input_.features ? "the expected features," : "a dense table's limit,", start, start + count - 1));
    }
    chunk.lowest_index = std::min(chunk.lowest_index, lowest);
    chunk.highest_index = std::max(chunk.highest_index, highest);
  }

  void commit(SparseRows chunk) {
    chunk.first_row = rows_;
    rows_ += std::ssize(chunk.row_ends);
    lowest_index_ = std::min(lowest_index_, chunk.lowest_index);
    highest_index_ = std::max(highest_index_, chunk.highest_index);
    chunks_.push_back(std::move(chunk));
  }

  /// A few megabytes of sparse rows can stand for terabytes of zeros.
  void refuse_if_beyond_memory(std::int64_t columns) const {
    const std::int64_t bytes = rows_ * columns * std::int64_t{sizeof(double)};
    if (bytes <= sysconf(_SC_PHYS_PAGES) * getpagesize()) return;
    throw InputError(fmt::format("{} would take {} GiB as a dense table of {} x {}; choose fewer with --columns", name_,
                                 bytes >> 30, rows_, columns));
  }

  const TableInput& input_;
  std::string name_;
  std::vector<SparseRows> chunks_;
  std::int64_t rows_ = 0;
  int lowest_index_ = 1;
  int highest_index_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> libsvm_reader(const TableInput& input) { return std::make_unique<LibsvmReader>(input); }

}  // namespace yoke::io
