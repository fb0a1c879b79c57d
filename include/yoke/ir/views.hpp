#pragma once

// Memory as a trace sees it: rows and spans of a kernel's buffers, and local arrays.

#include <cstdint>
#include <forward_list>
#include <iterator>

#include "yoke/ir/control.hpp"
#include "yoke/ir/structure.hpp"

namespace yoke::ir {

using Index = Value<std::int64_t>;

template <class N>
concept Integer = std::is_integral_v<Plain<N>>;

template <Integer N>
Index to_index(const N& number) {
  return ir::apply<std::int64_t>(Op::Copy, number);
}

inline Index this_record() { return Index(define(Op::Record, Type::I64)); }
inline Value<int> rows_of(int buffer) { return Value<int>(define(Op::Rows, Type::I32, {}, {.immediate = buffer})); }

struct NoColumn {};

/// One row of a buffer.
struct Place {
  int buffer = 0;
  Index row;

  /// The T that lies `offset` bytes into the row, or the `column`-th T from there.
  template <class T, class Column = NoColumn>
  Traced<T> load(std::int64_t offset, const Column& column = {}) const {
    Traced<T> value;
    ir::for_each_offset<T>(value, [&]<class Leaf>(Leaf& leaf, std::int64_t at) {
      const Attributes address{.immediate = buffer, .offset = offset + at};
      if constexpr (View<Leaf>) {
        // A Row keeps its host address. Its pool is the odd buffer of a pair, and holds any rows within rows too.
        const std::int64_t skip = offset + at;
        Place whole = *this;
        if constexpr (Integer<Column>) whole.row += ir::to_index(column) * std::int64_t{sizeof(T)};
        leaf = Leaf({buffer | 1, whole.load<std::int64_t>(skip)}, 0, whole.load<int>(skip + sizeof(void*)));
      } else if constexpr (Integer<Column>) {
        leaf =
            Leaf(define(Op::Load, type_of<Plain<Leaf>>(), {row.read(), columns_of<T, Plain<Leaf>>(column)}, address));
      } else {
        leaf = Leaf(define(Op::Load, type_of<Plain<Leaf>>(), {row.read()}, address));
      }
    });
    return value;
  }

  template <class T, class V, class Column = NoColumn>
  void store(const V& value, std::int64_t offset, const Column& column = {}) const {
    const Traced<T> converted = ir::lift<T>(value);
    ir::for_each_offset<T>(converted, [&]<class L>(const Value<L>& leaf, std::int64_t at) {
      const Attributes address{.immediate = buffer, .offset = offset + at};
      if constexpr (Integer<Column>) {
        effect(Op::Store, {leaf.read(), row.read(), columns_of<T, L>(column)}, address);
      } else {
        effect(Op::Store, {leaf.read(), row.read()}, address);
      }
    });
  }

 private:
  // The IR counts columns in units of the scalar that is loaded.
  template <class T, class Leaf, Integer Column>
  static Handle columns_of(const Column& column) {
    if constexpr (sizeof(T) == sizeof(Leaf)) {
      return operand<std::int64_t>(column);
    } else {
      return operand<std::int64_t>(ir::to_index(column) * std::int64_t{sizeof(T) / sizeof(Leaf)});
    }
  }
};

/// A row whose length is compiled into the kernel.
template <class T>
class DenseRow {
 public:
  using value_type = T;

  DenseRow(const Place& place, int size) : place_(place), size_(size) {}

  int size() const { return size_; }
  template <Integer N>
  Traced<T> operator[](const N& column) const {
    return place_.template load<T>(0, column);
  }
  auto begin() const { return ir::begin_elements(*this); }
  std::default_sentinel_t end() const { return {}; }

  template <Integer Begin, Integer End>
  Span<T> slice(const Begin& begin, const End& end) const {
    return Span<T>(*this).slice(begin, end);
  }
  operator Span<T>() const { return {place_, 0, size_}; }

 private:
  Place place_;
  int size_;
};

/// Consecutive elements whose place and number are known only when the kernel runs.
template <class T>
class Span {
 public:
  using value_type = T;

  Span() = default;
  Span(const Place& place, const Index& skipped, const Value<int>& size)
      : place_(place), skipped_(skipped), size_(size) {}
  /// All of a shared buffer.
  explicit Span(int buffer) : Span({buffer, 0}, 0, rows_of(buffer)) {}
  /// All of a local array.
  Span(Handle array, int size) : array_(array), size_(size) {}
  template <std::convertible_to<std::string_view> String>
    requires std::same_as<T, char> && (!std::same_as<String, Text>)
  Span(const String& string) : Span(Text(string)) {}
  /// Host memory, such as a string literal, which is copied.
  Span(Row<T> plain) : Span(share_copy(std::as_bytes(std::span(plain.data(), plain.size())), sizeof(T))) {}

  Value<int> size() const { return size_; }
  template <Integer N>
  Traced<T> operator[](const N& index) const {
    const Index element = skipped_ + ir::to_index(index);
    if constexpr (Scalar<T>) {
      if (array_.reg >= 0) return Value<T>(Value<T>(array_, ir::apply<int>(Op::Copy, element).read()).read());
    }
    return place_.template load<T>(0, element);
  }
  template <Integer Begin, Integer End>
  Span slice(const Begin& begin, const End& end) const {
    Span part = *this;
    part.skipped_ += ir::to_index(begin);
    part.size_ = ir::apply<int>(Op::Subtract, end, begin);
    return part;
  }
  auto begin() const { return ir::begin_elements(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  Handle array_;  // if the elements are a local array's, and not at `place_`
  Place place_;
  Index skipped_;
  Value<int> size_;
};

/// A broadcast matrix. Its width is compiled in; its height is not, so that a new height needs no new kernel.
template <class T>
class MatrixView {
 public:
  MatrixView(int buffer, int columns) : buffer_(buffer), columns_(columns) {}

  Value<int> rows() const { return rows_of(buffer_); }
  int columns() const { return columns_; }
  template <Integer N>
  DenseRow<T> operator[](const N& row) const {
    return {{buffer_, ir::to_index(row)}, columns_};
  }

 private:
  int buffer_;
  int columns_;
};

template <class T>
inline constexpr bool is_traced<DenseRow<T>> = true;

/// A record's own array. It cannot be copied; pass it to helpers by reference.
template <Scalar T>
class LocalArray {
 public:
  using value_type = T;

  LocalArray(int size, const Value<T>& fill)
      : array_(define(Op::Array, type_of<T>(), {}, {.immediate = size})), size_(size) {
    for (auto i : Range<int>(0, size)) (*this)[i] = fill;
  }
  LocalArray(const LocalArray&) = delete;
  LocalArray& operator=(const LocalArray&) = delete;
  ~LocalArray() = default;

  int size() const { return size_; }
  template <Integer N>
  Value<T>& operator[](const N& index) const {
    return elements_.emplace_front(array_, ir::apply<int>(Op::Copy, index).read());
  }
  template <Integer Begin, Integer End>
  Span<T> slice(const Begin& begin, const End& end) const {
    return Span<T>(*this).slice(begin, end);
  }
  operator Span<T>() const { return {array_, size_}; }

 private:
  Handle array_;
  int size_;
  mutable std::forward_list<Value<T>> elements_;  // keeps alive the references handed out
};

template <class T>
inline constexpr bool is_traced<LocalArray<T>> = true;

}  // namespace yoke::ir
