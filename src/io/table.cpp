#include "yoke/io/table.hpp"

#include "io/delimited_table.hpp"
#include "io/dense.hpp"
#include "io/libsvm.hpp"
#include "io/npy.hpp"

namespace yoke {
namespace io {
namespace {

Table delimited_table(const Engine& engine, const Input& files, const TableInput& input) {
  const TableLayout layout = find_table_layout(files, input);
  const int columns = layout.table_columns;
  std::vector<int> positions(columns);
  std::vector<double> origin(input.precision == Precision::CentredFloat ? columns : 0);
  for (int column = 0; column < std::ssize(layout.places); ++column) {
    const int place = layout.places[column];
    if (place < 0) continue;
    positions[place] = column + 1;
    if (!origin.empty()) origin[place] = parse_number(layout.first_row[column], layout.numbers).value_or(0);
  }
  const Notes notes;
  const auto stream = [&]<class T>(T) {
    const auto convert = [columns, origin](const ParsedRows& parsed) {
      if constexpr (std::is_same_v<T, double>) return records_of(parsed.values, parsed.rows);
      const std::span values(parsed.values.get(), parsed.rows * columns);
      const std::shared_ptr<std::byte> rows = allocate(values.size() * sizeof(T));
      store_rows(values, origin, reinterpret_cast<T*>(rows.get()));
      return records_of(rows, parsed.rows);
    };
    const Layout row = Layout::of_row<T>(columns);
    return engine.stream<Dense<T>>(table_passes(files, layout, convert, row.bytes, notes), row);
  };
  return {with_precision(input.precision, false, stream), layout.names, positions, notes, origin};
}

}  // namespace
}  // namespace io

Table read_table(const Engine& engine, const TableInput& input) {
  io::check_dialect(input.format, {"npy", "libsvm"}, input.decimal);
  const io::Input files(input.paths);
  const std::string format = io::lower_case(input.format);
  if (format.empty() ? files.inspect()->peek(io::npy_magic.size()) == io::npy_magic : format == "npy") {
    return io::npy_table(engine, files, input);
  }
  const bool is_libsvm = format.empty() ? io::looks_like_libsvm(io::sample_text(*files.inspect())) : format == "libsvm";
  return is_libsvm ? io::libsvm_table(engine, files, input) : io::delimited_table(engine, files, input);
}

}  // namespace yoke
