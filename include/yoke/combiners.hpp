#pragma once

// A combiner folds the values of one key into a slot. Its code is written once, for native and traced slots alike.

#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/context.hpp"
#include "yoke/distance.hpp"
#include "yoke/error.hpp"
#include "yoke/math.hpp"
#include "yoke/matrix.hpp"
#include "yoke/source.hpp"

namespace yoke {
namespace detail {

/// A slot in host memory, with the interface of ir::Place.
struct NativePlace {
  std::byte* row;

  template <class T>
  const T& load(std::int64_t offset, std::int64_t column = 0) const {
    return reinterpret_cast<const T*>(row + offset)[column];
  }
  template <class T, class V>
  void store(const V& value, std::int64_t offset, std::int64_t column = 0) const {
    ir::assign_leaves(reinterpret_cast<T*>(row + offset)[column], value);
  }
};

inline Range<int> indices(const NativePlace& /*place*/, int end) { return {0, end}; }
inline ir::Range<int> indices(const ir::Place& /*place*/, int end) { return {0, end}; }

/// `value` as a T, or as a traced T.
template <class T, class V>
T convert(const NativePlace& /*place*/, const V& value) {
  T converted{};
  ir::assign_leaves(converted, value);
  return converted;
}
template <class T, class V>
ir::Traced<T> convert(const ir::Place& /*place*/, const V& value) {
  return ir::lift<T>(value);
}

template <class T>
struct Widen {
  template <class... Members>
  static auto each(std::tuple<Members&...>) -> std::tuple<typename Widen<Members>::type...>;
  using type = decltype(each(ir::members(std::declval<T&>())));
};
template <ir::Scalar T>
struct Widen<T> {
  using type = std::conditional_t<std::is_floating_point_v<T>, double, T>;
};

struct Add {
  template <class T>
  T operator()(T a, const T& b) const {
    ir::for_each_leaf(a, b, [](auto& sum, const auto& term) { sum += term; });
    return a;
  }
};
struct Least {
  auto operator()(const auto& a, const auto& b) const { return yoke::min(a, b); }
};
struct Greatest {
  auto operator()(const auto& a, const auto& b) const { return yoke::max(a, b); }
};

template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest =
    std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::min();

}  // namespace detail

/// Folds values of type T with a function. `Held` is the type that it works in.
template <class T, class Function, class Held = T>
class Combiner {
 public:
  static_assert(ir::view_depth<T> == 0, "a combiner's values have a fixed size: gather Text or rows with group_by_key");
  using Result = T;
  /// What a value may be converted to, if it is to be added later.
  using Pending = Held;
  static constexpr bool traceable = std::is_invocable_v<const Function&, ir::Traced<Held>, ir::Traced<Held>>;

  constexpr Combiner(const Held& identity, Function function) : identity_(identity), function_(std::move(function)) {}

  Layout slot() const { return Layout::of<Held>(); }

  template <class Place>
  void clear(const Place& slot) const {
    slot.template store<Held>(identity_, 0);
  }
  template <class Place, class Value>
  void add(const Place& slot, const Value& value) const {
    slot.template store<Held>(function_(slot.template load<Held>(0), detail::convert<Held>(slot, value)), 0);
  }
  template <class Place>
  void merge(const Place& slot, const Place& other) const {
    add(slot, other.template load<Held>(0));
  }

  T result(const detail::NativePlace& slot) const { return detail::convert<T>(slot, slot.load<Held>(0)); }

  std::vector<T> finish(const std::byte* table, std::int64_t keys) const {
    std::vector<T> values;
    values.reserve(keys);
    for (std::int64_t key = 0; key < keys; ++key) {
      values.push_back(detail::convert<T>(detail::NativePlace{}, reinterpret_cast<const Held*>(table)[key]));
    }
    return values;
  }

 private:
  Held identity_;
  Function function_;
};

/// A combiner of the user's own. `function(a, b)` must be associative and commutative, and `identity` neutral in it.
template <class T, class Function>
constexpr Combiner<T, Function> combiner(const T& identity, Function function) {
  return {identity, std::move(function)};
}

/// Adds numbers, or structs member by member. Floats are added in double.
template <class T>
inline constexpr Combiner<T, detail::Add, typename detail::Widen<T>::type> sum{{}, {}};
template <ir::Scalar T>
inline constexpr Combiner<T, detail::Least> minimum{detail::highest<T>, {}};
template <ir::Scalar T>
inline constexpr Combiner<T, detail::Greatest> maximum{detail::lowest<T>, {}};

/// For each key, the sum of its rows and their number.
struct RowSums {
  Matrix<double> sums;
  std::vector<std::int64_t> counts;

  /// Zeros for a key without rows.
  Matrix<double> means() const {
    Matrix<double> means = sums;
    for (std::int64_t key = 0; key < means.rows(); ++key) {
      for (double& sum : means[key]) sum /= static_cast<double>(std::max<std::int64_t>(counts[key], 1));
    }
    return means;
  }
};

/// The same for one key.
struct RowSum {
  Row<double> sum;
  std::int64_t count;
};

/// Adds rows, or arrays from ctx.array, in double.
class SumRows {
 public:
  using Result = RowSum;
  static constexpr bool traceable = true;

  explicit SumRows(int columns) : columns_(columns) {}

  Layout slot() const { return {count_at() + 8, {{0, ir::Type::F64, columns_}, {count_at(), ir::Type::I64}}}; }

  template <class Place>
  void clear(const Place& slot) const {
    for (auto j : detail::indices(slot, columns_)) slot.template store<double>(0.0, 0, j);
    slot.template store<std::int64_t>(0, count_at());
  }
  template <class Place, class Values>
  void add(const Place& slot, const Values& row) const {
    if (row.size() != columns_) throw UsageError("an emitted row is not as long as yoke::sum_rows was told");
    if constexpr (std::is_same_v<Place, detail::NativePlace> &&
                  requires { detail::simd_add(nullptr, row.data(), 0); }) {
      if (columns_ >= detail::shortest_simd_row) {
        detail::simd_add(reinterpret_cast<double*>(slot.row), row.data(), columns_);
        return count(slot, 1);
      }
    }
    accumulate(
        slot, [&](const auto& j) { return row[j]; }, 1);
  }
  template <class Place>
  void merge(const Place& slot, const Place& other) const {
    auto term = [&](const auto& j) { return other.template load<double>(0, j); };
    accumulate(slot, term, other.template load<std::int64_t>(count_at()));
  }

  RowSum result(const detail::NativePlace& slot) const {
    return {{&slot.load<double>(0), columns_}, slot.load<std::int64_t>(count_at())};
  }

  RowSums finish(const std::byte* table, std::int64_t keys) const {
    RowSums result{Matrix<double>::uninitialised(keys, columns_), {}};
    for (std::int64_t key = 0; key < keys; ++key, table += count_at() + 8) {
      std::copy_n(reinterpret_cast<const double*>(table), columns_, result.sums[key].data());
      result.counts.push_back(*reinterpret_cast<const std::int64_t*>(table + count_at()));
    }
    return result;
  }

 private:
  std::int64_t count_at() const { return std::int64_t{8} * columns_; }

  template <class Place, class Term, class Count>
  void accumulate(const Place& slot, const Term& term, const Count& rows) const {
    for (auto j : detail::indices(slot, columns_)) {
      slot.template store<double>(slot.template load<double>(0, j) + term(j), 0, j);
    }
    count(slot, rows);
  }
  template <class Place, class Count>
  void count(const Place& slot, const Count& rows) const {
    slot.template store<std::int64_t>(slot.template load<std::int64_t>(count_at()) + rows, count_at());
  }

  int columns_;
};

inline SumRows sum_rows(int columns) { return SumRows(columns); }

}  // namespace yoke
