#include <limits>

#include "bench/samples.hpp"
#include "cli/commands.hpp"
#include "yoke/io/output.hpp"

namespace yoke::cli {

void generate_command(Arguments arguments) {
  constexpr auto unlimited = std::numeric_limits<std::int64_t>::max();
  const FlagGroup own{
      "",
      {{"o,output", "FILE", "Write here, as NumPy if the name ends in .npy (default: CSV on standard output)"},
       {"n,rows", "N", "Rows", "10000"},
       {"d,columns", "D", "Columns", "2"},
       {"k", "K", "Blobs", "8"},
       {"spread", "S", "Their standard deviation; their centres lie in [-10, 10]", "1"},
       {"seed", "S", "The same seed gives the same data", "0"}}};
  const Flags flags("yoke generate [points]", "Writes Gaussian blobs of float32 points.", {own}, arguments);
  if (!flags.operands().empty() && flags.operands() != std::vector<std::string>{"points"}) {
    throw UsageError("the kind of data is points; name the file with -o");
  }
  const std::int64_t rows = flags.integer("rows", 1, unlimited);
  const bench::Blobs blobs{flags.count("columns", 1), flags.count("k", 1), flags.number("spread"),
                           static_cast<std::uint64_t>(flags.integer("seed", 0, unlimited))};
  const std::string path = flags.has("output") ? flags.text("output") : "-";

  OutputFile file(path);
  if (path.ends_with(".npy")) write_npy_header<float>(file, rows, blobs.columns);
  const std::int64_t step = 1 + (1 << 20) / blobs.columns;
  for (std::int64_t first = 0; first < rows; first += step) {
    const Matrix<float> points = blobs.rows(first, std::min(step, rows - first));
    if (path.ends_with(".npy")) {
      file.write({reinterpret_cast<const char*>(points.data()), points.values().size_bytes()});
    } else {
      write_csv(file, points);
    }
  }
  file.commit();
}

}  // namespace yoke::cli
