#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/arithmetic.hpp"
#include "io/columns.hpp"
#include "io/dense.hpp"
#include "io/npy.hpp"
#include "io/pieces.hpp"

namespace yoke::io {
namespace {

template <class T>
bool all_finite(std::span<const T> values) {
  // Zero times a value is zero only if it is finite. Lanes of a fixed number are vectorised even at -O2.
  constexpr std::size_t lanes = 64 / sizeof(T);
  std::array<T, lanes> sums{};
  for (; values.size() >= lanes; values = values.subspan(lanes)) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += values[lane] * 0;
  }
  const auto is_finite = [](T value) { return std::isfinite(value); };
  return std::ranges::all_of(sums, is_finite) && std::ranges::all_of(values, is_finite);
}

/// What all parts share.
struct NpyTable {
  int width = 0;
  std::vector<int> chosen;
  std::vector<double> origin;
};

/// Makes rows of the table from the items of one array.
template <class T>
class Converter {
 public:
  Converter(const NpyArray& array, const NpyTable& table, std::string file)
      : array_(array),
        table_(table),
        file_(std::move(file)),
        is_in_order_(!array.column_major && std::ssize(table.chosen) == array.columns &&
                     std::ranges::is_sorted(table.chosen)) {}

  /// `items` holds `count` rows, from `first` on, as an array of their own.
  Records convert(const Bytes& items, std::int64_t first, std::int64_t count) const {
    const std::size_t size = count * table_.chosen.size();
    if (is_in_order_ && table_.origin.empty() && array_.holds<T>() &&
        reinterpret_cast<std::uintptr_t>(items.view.data()) % alignof(T) == 0) {
      check_finite<T>({reinterpret_cast<const T*>(items.view.data()), size}, first);
      return records_of({items.owner, items.view.data()}, count);
    }
    std::vector<double> values(count * array_.columns);
    array_.decode(items.view.data(), values);
    if (!is_in_order_) values = chosen_of(values, count);
    check_finite<double>(values, first);
    const std::shared_ptr<std::byte> rows = allocate(size * sizeof(T));
    store_rows(values, table_.origin, reinterpret_cast<T*>(rows.get()));
    return records_of(rows, count);
  }

 private:
  std::vector<double> chosen_of(const std::vector<double>& stored, std::int64_t rows) const {
    std::vector<double> values(rows * table_.chosen.size());
    double* next = values.data();
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const int column : table_.chosen)
        *next++ = stored[array_.column_major ? column * rows + row : row * array_.columns + column];
    }
    return values;
  }

  template <class Value>
  void check_finite(std::span<const Value> values, std::int64_t first_row) const {
    if (all_finite(values)) return;
    const std::size_t fault =
        std::ranges::find_if(values, [](Value value) { return !std::isfinite(value); }) - values.begin();
    const std::size_t columns = table_.chosen.size();
    throw InputError(
        fmt::format("{}, row {}, column {}: {} is not a finite number; replace it, remove the row, or "
                    "leave the column out with --columns",
                    file_, first_row + fault / columns + 1, table_.chosen[fault % columns] + 1, values[fault]));
  }

  NpyArray array_;
  const NpyTable& table_;
  std::string file_;
  bool is_in_order_;
};

/// The chosen columns of `count` rows, from `first` on, of a column-major array, as an array of their own.
Bytes gather_rows(const ByteSource::Fetch& fetch, const NpyArray& array, std::span<const int> chosen,
                  std::int64_t first, std::int64_t count) {
  const auto items = std::make_shared<std::string>(count * array.row_bytes(), '\0');
  const std::size_t strip = count * array.item_bytes;
  for (const int column : chosen)
    fetch((column * array.rows + first) * array.item_bytes, {items->data() + column * strip, strip});
  return {*items, items};
}

NpyArray read_part_header(ByteSource& source, int width) {
  const NpyArray array = peek_npy_header(source);
  if (array.columns == width) return array;
  throw InputError(fmt::format("{} has {} where the parts before it have {}; give parts of one table", source.name(),
                               counted(array.columns, "column"), width));
}

void check_size(const NpyArray& array, const std::string& file, std::size_t found, std::size_t promised) {
  if (found == promised) return;
  throw InputError(fmt::format("{} promises {} x {} numbers but {}", file, array.rows, array.columns,
                               found < promised ? "is cut short; copy it again" : "holds more; save one array a file"));
}

template <class T>
class NpyPass final : public Pass {
 public:
  explicit NpyPass(NpyTable table) : table_(std::move(table)) {}

  Part begin(ByteSource& source) override {
    if (source.peek(1).empty()) return {[](std::size_t) { return Cut{[] { return Parsed{}; }}; }};
    const NpyArray array = read_part_header(source, table_.width);
    source.take(array.header_bytes);
    ByteSource::Fetch fetch;
    if (array.column_major) {
      const std::size_t bytes = array.rows * array.row_bytes();
      check_size(array, source.name(), source.peek(bytes + 1).size(), bytes);
      fetch = source.take_for_fetching(bytes);
    }
    const auto converter = std::make_shared<const Converter<T>>(array, table_, source.name());
    return {[this, &source, array, fetch, converter, next = std::int64_t{0}](std::size_t bytes) mutable {
      // Narrow items grow as they are converted.
      const std::int64_t row_bytes = array.columns * std::max<std::int64_t>(array.item_bytes, sizeof(T));
      const std::int64_t count = std::min(divide_up(static_cast<std::int64_t>(bytes), row_bytes), array.rows - next);
      const std::int64_t first = std::exchange(next, next + count);
      const bool is_last = next == array.rows;
      Bytes items;
      if (!fetch) {
        const std::size_t size = count * array.row_bytes();
        check_size(array, source.name(), source.peek(size + (is_last ? 1 : 0)).size(), size);
        items = source.take(size);
      }
      return Cut{[=, this] {
                   return Parsed{converter->convert(
                       fetch ? gather_rows(fetch, array, table_.chosen, first, count) : items, first, count)};
                 },
                 is_last};
    }};
  }

 private:
  NpyTable table_;
};

/// With zeros for any faults, which the pass reports.
std::vector<double> peek_first_row(ByteSource& source, const NpyArray& array, std::span<const int> chosen) {
  const std::size_t step = (array.column_major ? array.rows : 1) * array.item_bytes;
  std::vector<double> row(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::size_t offset = array.header_bytes + chosen[i] * step;
    const std::string_view bytes = source.peek(offset + array.item_bytes);
    if (bytes.size() == offset + array.item_bytes) array.decode(bytes.data() + offset, {&row[i], 1});
    if (!std::isfinite(row[i])) row[i] = 0;
  }
  return row;
}

}  // namespace

Table npy_table(const Engine& engine, const Input& files, const TableInput& input) {
  NpyTable table;
  bool has_rows = false;
  bool is_float = true;
  for (std::size_t part = 0; part < files.parts(); ++part) {
    const auto source = files.inspect(part);
    if (source->peek(1).empty()) continue;
    if (table.chosen.empty()) {
      table.width = peek_npy_header(*source).columns;
      table.chosen = choose_columns(input.columns, {}, table.width, source->name());
      if (table.width == 0) break;
    }
    const NpyArray array = read_part_header(*source, table.width);
    is_float = is_float && array.kind == 'f' && array.item_bytes == sizeof(float);
    if (array.rows == 0 || std::exchange(has_rows, true)) continue;
    if (input.precision == Precision::CentredFloat) table.origin = peek_first_row(*source, array, table.chosen);
  }
  if (!has_rows) throw holds_no_numbers(files.name());
  if (is_float) table.origin.clear();
  const auto stream = [&]<class T>(T) {
    return engine.stream<Dense<T>>(passes<NpyPass<T>>(files, table),
                                   Layout::of_row<T>(static_cast<int>(table.chosen.size())));
  };
  return {.rows = with_precision(input.precision, is_float, stream), .origin = table.origin};
}

}  // namespace yoke::io
