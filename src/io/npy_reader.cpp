#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <array>
#include <atomic>
#include <cmath>

#include "io/columns.hpp"
#include "io/npy.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

using Values = decltype(Table::values);

constexpr std::int64_t block_items = 16 << 10;          // converted by one task
constexpr std::int64_t slab_items = 256 * block_items;  // held of the file at a time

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

/// Moves the items of one array, counted in the order they are stored, into the chosen columns of a matrix.
template <class T>
class Converter {
 public:
  Converter(const NpyArray& array, const std::vector<int>& chosen)
      : array_(array),
        places_(places_of(chosen, array.columns)),
        in_place_(!array.column_major && std::ssize(chosen) == array.columns && std::ranges::is_sorted(chosen)),
        matrix_(Matrix<T>::uninitialised(array.rows, static_cast<int>(chosen.size()))) {}

  Matrix<T> convert(ByteSource& source, const Chunking& chunking) && {
    const std::int64_t items = array_.rows * array_.columns;
    for (std::int64_t first = 0; first < items; first += slab_items) {
      const std::int64_t count = std::min(slab_items, items - first);
      const Bytes slab = source.take(count * array_.item_bytes);
      const auto convert_from = [&](std::int64_t offset) {
        return convert_block(slab.view.data() + offset * array_.item_bytes, first + offset,
                             std::min(block_items, count - offset));
      };
      std::atomic<bool> sound = true;
      if (count <= block_items) {
        sound = convert_from(0);
      } else {
        tbb::parallel_for(std::int64_t{0}, count, block_items, [&](std::int64_t offset) {
          if (!convert_from(offset)) sound = false;
        });
      }
      if (!sound) refuse_first_fault(source.name(), slab.view.data(), first);
      if (chunking.progress) chunking.progress(source.position());
    }
    return std::move(matrix_);
  }

 private:
  struct Cell {
    std::int64_t row;
    std::int64_t column;
  };

  Cell cell_of(std::int64_t item) const {
    if (array_.column_major) return {item % array_.rows, item / array_.rows};
    return {item / array_.columns, item % array_.columns};
  }

  /// Returns whether every chosen value is finite.
  bool convert_block(const char* items, std::int64_t first, std::int64_t count) {
    if (in_place_) {
      const std::span<T> values = matrix_.values().subspan(first, count);
      array_.decode(items, values);
      return all_finite<T>(values);
    }
    std::vector<T> values(count);
    array_.decode<T>(items, values);
    for (std::int64_t item = first; const T value : values) {
      const auto [row, column] = cell_of(item++);
      if (places_[column] == left_out) continue;
      if (!std::isfinite(value)) return false;
      matrix_[row][places_[column]] = value;
    }
    return true;
  }

  [[noreturn]] void refuse_first_fault(const std::string& name, const char* items, std::int64_t item) const {
    for (T value{};; ++item, items += array_.item_bytes) {
      array_.decode<T>(items, {&value, 1});
      const auto [row, column] = cell_of(item);
      if (std::isfinite(value) || places_[column] == left_out) continue;
      throw InputError(
          fmt::format("{}, row {}, column {}: {} is not a finite number; replace it, remove the row, or "
                      "leave the column out with --columns",
                      name, row + 1, column + 1, value));
    }
  }

  const NpyArray& array_;
  std::vector<int> places_;
  bool in_place_;
  Matrix<T> matrix_;
};

class NpyReader final : public TableReader {
 public:
  explicit NpyReader(const TableInput& input) : input_(input) {}

  void read(ByteSource& part, Chunking chunking) override {
    const NpyArray array = read_npy_header(part);
    if (parts_.empty()) {
      width_ = array.columns;
      chosen_ = choose_columns(input_.columns, {}, width_, part.name());
    } else if (array.columns != width_) {
      throw InputError(fmt::format("{} has {} where the parts before it have {}; give parts of one table", part.name(),
                                   counted(array.columns, "column"), width_));
    }
    rows_ += array.rows;
    if (array.kind == 'f' && array.item_bytes == sizeof(float)) {
      parts_.emplace_back(Converter<float>(array, chosen_).convert(part, chunking));
    } else {
      parts_.emplace_back(Converter<double>(array, chosen_).convert(part, chunking));
    }
  }

  Table finish() override {
    if (parts_.size() == 1) return {std::move(parts_[0]), {}, {}};
    const bool all_float =
        std::ranges::all_of(parts_, [](auto& part) { return holds_alternative<Matrix<float>>(part); });
    return {all_float ? join<float>() : join<double>(), {}, {}};
  }

 private:
  template <class T>
  Values join() {
    auto whole = Matrix<T>::uninitialised(rows_, static_cast<int>(chosen_.size()));
    T* next = whole.data();
    for (Values& part : parts_) {
      // Each part is freed once it is copied, so the peak is the whole plus one part.
      std::visit([&](auto matrix) { next = std::ranges::copy(matrix.values(), next).out; }, std::move(part));
    }
    return whole;
  }

  const TableInput& input_;
  std::vector<Values> parts_;
  std::vector<int> chosen_;
  std::int64_t rows_ = 0;
  int width_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> npy_reader(const TableInput& input) { return std::make_unique<NpyReader>(input); }

}  // namespace yoke::io
