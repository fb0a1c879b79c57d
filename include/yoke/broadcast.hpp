#pragma once

#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/error.hpp"
#include "yoke/ir/views.hpp"
#include "yoke/matrix.hpp"

namespace yoke {

/// A value that every record sees. Unlike a captured value, it can change between jobs without a new kernel.
template <class T>
struct Broadcast {
  std::shared_ptr<const T> value;
};

/// Passes `value` to a functor: a number or plain struct as itself, a std::vector as a Row, a Matrix as a MatrixView.
/// Any other type needs a member `auto view(auto share) const`, which builds its view from `share(member)`.
/// An lvalue is not copied, and must outlive the job.
template <class T>
Broadcast<std::remove_cvref_t<T>> broadcast(T&& value) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::is_lvalue_reference_v<T>) {
    return {std::shared_ptr<const Plain>(std::shared_ptr<void>(), &value)};
  } else {
    return {std::make_shared<const Plain>(std::forward<T>(value))};
  }
}

namespace detail {

inline int checked_length(std::int64_t length) {
  if (length > std::numeric_limits<int>::max()) throw UsageError("a broadcast holds at most 2^31 - 1 rows");
  return static_cast<int>(length);
}

template <bool traced>
struct Share {
  template <class T>
  auto operator()(const T& value) const {
    if constexpr (requires { value.view(*this); }) {
      return value.view(*this);
    } else {
      static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && ir::view_depth<T> == 0,
                    "broadcast a number, a plain struct, a std::vector or a yoke::Matrix");
      if constexpr (traced) {
        return ir::Place{buffer(std::span(&value, 1), 1, 1), 0}.template load<T>(0);
      } else {
        return value;
      }
    }
  }

  template <class T, class Allocator>
  auto operator()(const std::vector<T, Allocator>& values) const {
    return (*this)(std::span<const T>(values));
  }

  template <class T>
  auto operator()(const std::span<const T>& values) const {
    static_assert(ir::view_depth<T> == 0, "a broadcast holds no Text or rows: use yoke::Strings or a Matrix");
    const int size = checked_length(std::ssize(values));
    if constexpr (traced) {
      return ir::Span<T>(buffer(values, 1, size));
    } else {
      return Row<T>(values.data(), size);
    }
  }

  template <class T>
  auto operator()(const Matrix<T>& matrix) const {
    const int rows = checked_length(matrix.rows());
    if constexpr (traced) {
      return ir::MatrixView<T>(buffer(matrix.values(), matrix.columns(), rows), matrix.columns());
    } else {
      return MatrixView<T>(matrix.data(), rows, matrix.columns());
    }
  }

 private:
  template <class T>
  static int buffer(std::span<const T> values, std::int64_t columns, int rows) {
    return ir::share(std::as_bytes(values), columns * std::int64_t{sizeof(T)}, rows);
  }
};

}  // namespace detail
}  // namespace yoke
