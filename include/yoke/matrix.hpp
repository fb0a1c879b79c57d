#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>

#include "yoke/error.hpp"
#include "yoke/memory.hpp"
#include "yoke/row.hpp"

namespace yoke {

/// A read-only view of a dense row-major matrix.
template <class T>
class MatrixView {
 public:
  MatrixView(const T* data, int rows, int columns) : data_(data), rows_(rows), columns_(columns) {}

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  Row<T> operator[](std::int64_t row) const { return {data_ + row * columns_, columns_}; }

 private:
  const T* data_;
  int rows_;
  int columns_;
};

/// A dense row-major matrix that owns its numbers. Copies are deep.
template <class T>
class Matrix {
 public:
  using value_type = T;

  Matrix() = default;

  /// Adopts `storage`, which holds at least rows x columns numbers.
  Matrix(std::int64_t rows, int columns, std::shared_ptr<std::byte> storage)
      : rows_(rows), columns_(columns), storage_(std::move(storage)) {}

  /// A matrix of zeros.
  Matrix(std::int64_t rows, int columns) : Matrix(uninitialised(rows, columns)) { std::ranges::fill(values(), T{}); }

  Matrix(std::initializer_list<std::initializer_list<T>> rows)
      : Matrix(std::ssize(rows), rows.size() == 0 ? 0 : static_cast<int>(rows.begin()->size())) {
    T* next = data();
    for (const auto& row : rows) {
      if (std::ssize(row) != columns_) throw UsageError("every row of a matrix must have the same length");
      next = std::ranges::copy(row, next).out;
    }
  }

  /// Converts each number.
  template <class U>
  explicit Matrix(const Matrix<U>& other) : Matrix(uninitialised(other.rows(), other.columns())) {
    std::ranges::transform(other.values(), data(), [](U value) { return static_cast<T>(value); });
  }

  Matrix(const Matrix& other) : Matrix(uninitialised(other.rows_, other.columns_)) {
    std::ranges::copy(other.values(), data());
  }
  Matrix(Matrix&& other) noexcept { swap(other); }
  Matrix& operator=(Matrix other) noexcept {
    swap(other);
    return *this;
  }
  ~Matrix() = default;

  static Matrix uninitialised(std::int64_t rows, int columns) {
    std::size_t bytes = 0;
    if (rows < 0 || columns < 0 || __builtin_mul_overflow(rows, columns * sizeof(T), &bytes)) {
      throw UsageError("a matrix needs a size that is not negative and fits in memory");
    }
    return {rows, columns, allocate(bytes)};
  }

  std::int64_t rows() const { return rows_; }
  int columns() const { return columns_; }

  T* data() { return reinterpret_cast<T*>(storage_.get()); }
  const T* data() const { return reinterpret_cast<const T*>(storage_.get()); }
  std::span<T> values() { return {data(), static_cast<std::size_t>(rows_ * columns_)}; }
  std::span<const T> values() const { return {data(), static_cast<std::size_t>(rows_ * columns_)}; }

  std::span<T> operator[](std::int64_t row) { return {data() + row * columns_, static_cast<std::size_t>(columns_)}; }
  Row<T> operator[](std::int64_t row) const { return {data() + row * columns_, columns_}; }

  friend bool operator==(const Matrix& a, const Matrix& b) {
    return a.rows_ == b.rows_ && a.columns_ == b.columns_ && std::ranges::equal(a.values(), b.values());
  }

 private:
  void swap(Matrix& other) noexcept {
    std::swap(rows_, other.rows_);
    std::swap(columns_, other.columns_);
    storage_.swap(other.storage_);
  }

  std::int64_t rows_ = 0;
  int columns_ = 0;
  std::shared_ptr<std::byte> storage_;
};

}  // namespace yoke
