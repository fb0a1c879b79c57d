#include <limits>

#include "bench/samples.hpp"
#include "cli/commands.hpp"
#include "yoke/write.hpp"

namespace yoke::cli {
namespace {

void write_points(OutputFile& file, const bench::Blobs& blobs, std::int64_t rows, bool as_npy) {
  auto fill = [&](std::int64_t first, std::span<float> numbers) {
    std::ranges::copy(blobs.rows(first, std::ssize(numbers) / blobs.columns).values(), numbers.begin());
  };
  const auto points = Engine({.device = "host"}).generate<float>(rows, blobs.columns, fill);
  if (as_npy) return write_npy(file, points);
  write_csv(file, points);
}

}  // namespace

void generate_command(Arguments arguments) {
  constexpr auto unlimited = std::numeric_limits<std::int64_t>::max();
  const FlagGroup own{
      "",
      {{"o,output", "FILE", "Write here, in place of standard output; points as NumPy if it ends in .npy"},
       {"n,rows", "N", "Lines", "10000"},
       {"d,columns", "D", "Columns of points (default: 2), or non-zeros of libsvm (default: 50)"},
       {"k", "K", "Blobs of points, or classes of libsvm", "8"},
       {"spread", "S", "The blobs' standard deviation; their centres lie in [-10, 10]", "1"},
       {"distinct", "N", "The vertices, words or features to draw from", "100000"},
       {"seed", "S", "The same seed gives the same data", "0"}}};
  const Flags flags("yoke generate [points|graph|words|libsvm]",
                    "Writes Gaussian blobs of float32 points, an R-MAT edge list, Zipf-distributed words, or labelled "
                    "sparse counts.",
                    {own}, arguments);
  const std::string kind = flags.operands().empty() ? "points" : flags.operands().front();
  if (flags.operands().size() > 1 || (kind != "points" && kind != "graph" && kind != "words" && kind != "libsvm")) {
    throw UsageError("the kind of data is points, graph, words or libsvm; name the file with -o");
  }
  const std::int64_t rows = flags.integer("rows", 1, unlimited / 16);
  const int columns = flags.has("columns") ? flags.count("columns", 1) : kind == "points" ? 2 : 50;
  const int distinct = flags.count("distinct", kind == "libsvm" ? columns : 1);
  const int k = flags.count("k", 1);
  const auto seed = static_cast<std::uint64_t>(flags.integer("seed", 0, unlimited));
  const std::string path = flags.has("output") ? flags.text("output") : "-";

  OutputFile file(path);
  if (kind == "points") {
    write_points(file, {columns, k, flags.number("spread"), seed}, rows, path.ends_with(".npy"));
  } else {
    write_lines(file, Engine({.device = "host"}).range(rows), [&](std::int64_t number, std::string& line) {
      if (kind == "words") return bench::Prose{distinct, seed}.append_line(number, line);
      if (kind == "libsvm") return bench::Documents{distinct, columns, k, seed}.append_line(number, line);
      const Edge edge = bench::Rmat{distinct, seed}.edge(number);
      append(line, edge.source, ' ', edge.target);
    });
  }
  file.commit();
}

}  // namespace yoke::cli
