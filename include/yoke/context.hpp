#pragma once

// The first argument of every functor. NativeContext runs it on the host and TraceContext records it; a functor that
// takes `auto ctx` cannot tell them apart.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>

#include "yoke/ir/views.hpp"
#include "yoke/row.hpp"

namespace yoke {
namespace detail {

template <class Index, bool bounded = true>
class Range {
 public:
  Range(Index begin, Index end) : at_(begin), end_(end) {}

  Range begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator!=(std::default_sentinel_t) const { return !bounded || at_ < end_; }
  void operator++() { ++at_; }
  Index operator*() const { return at_; }

 private:
  Index at_;
  Index end_;
};

template <class T>
class LocalArray {
 public:
  using value_type = T;

  LocalArray(int size, T fill) : size_(size) {
    if (size > std::ssize(small_)) large_ = std::make_unique_for_overwrite<T[]>(size);
    data_ = large_ ? large_.get() : small_.data();
    std::fill_n(data_, size, fill);
  }
  LocalArray(const LocalArray&) = delete;
  LocalArray& operator=(const LocalArray&) = delete;
  ~LocalArray() = default;

  int size() const { return size_; }
  T& operator[](std::int64_t index) const { return data_[index]; }
  T* data() const { return data_; }
  /// The elements in [begin, end), while the array lives.
  Row<T> slice(int begin, int end) const { return {data_ + begin, end - begin}; }
  operator Row<T>() const { return slice(0, size_); }

 private:
  std::array<T, 256> small_;
  std::unique_ptr<T[]> large_;
  T* data_;
  int size_;
};

template <class Begin, class End>
using IndexOf = decltype(ir::Plain<Begin>{} + ir::Plain<End>{});

/// What both contexts share. `Sink` receives the emits.
template <class Sink, class Position>
class ContextBase {
 public:
  ContextBase(Sink* sink, const Position& index) : sink_(sink), index_(index) {}

  /// The record's position in its dataset, as a 64-bit integer.
  Position index() const { return index_; }

  /// Hands on a value, or a key and a value. A record may emit any number of them. Text and rows are copied.
  template <class Value>
  void emit(const Value& value) const {
    sink_->emit(index_, value);
  }
  template <class Key, class Value>
  void emit(const Key& key, const Value& value) const {
    sink_->emit(index_, key, value);
  }

 private:
  Sink* sink_;
  Position index_;
};

}  // namespace detail

template <class Sink>
class NativeContext : public detail::ContextBase<Sink, std::int64_t> {
 public:
  using detail::ContextBase<Sink, std::int64_t>::ContextBase;
  static constexpr bool on_host = true;

  /// A variable that loops and branches may change: a number or a plain struct.
  template <class T>
  T var(const T& initial) const {
    return initial;
  }

  /// The integers in [begin, end), for a range-for loop. The bounds are read once.
  template <ir::Integer Begin, ir::Integer End>
  auto range(Begin begin, End end) const {
    return detail::Range<detail::IndexOf<Begin, End>>(begin, end);
  }
  template <ir::Integer End>
  auto range(End end) const {
    return range(0, end);
  }

  /// 0, 1, 2... until `break` or `return`: the spelling of `while`.
  auto repeat() const { return detail::Range<int, false>(0, 0); }

  /// `if (condition) then(); else otherwise();`, at a cost in tracing that does not multiply with other branches.
  template <class Then, class Otherwise>
  void when(bool condition, Then&& then, Otherwise&& otherwise) const {
    if (condition) {
      then();
    } else {
      otherwise();
    }
  }
  template <class Then>
  void when(bool condition, Then&& then) const {
    if (condition) then();
  }

  /// An array of `size` copies of `fill`, private to the record. `size` is compiled into the kernel.
  template <ir::Scalar T>
  detail::LocalArray<T> array(int size, T fill) const {
    return {size, fill};
  }

  /// A read-only view of a C array, std::array or std::vector, which any value may index.
  template <class Table>
  auto array(Table& table) const {
    return Row(std::data(table), static_cast<int>(std::size(table)));
  }
};

template <class Sink>
class TraceContext : public detail::ContextBase<Sink, ir::Index> {
 public:
  using detail::ContextBase<Sink, ir::Index>::ContextBase;
  static constexpr bool on_host = false;

  template <class T>
  ir::Traced<T> var(const T& initial) const {
    return ir::lift<T>(initial);
  }

  template <ir::Integer Begin, ir::Integer End>
  auto range(Begin begin, End end) const {
    return ir::Range<detail::IndexOf<Begin, End>>(begin, end);
  }
  template <ir::Integer End>
  auto range(End end) const {
    return range(0, end);
  }

  auto repeat() const { return ir::Range<int, false>(0, 0); }

  template <ir::Number Condition, class Then, class Otherwise>
  void when(const Condition& condition, Then&& then, Otherwise&& otherwise) const {
    ir::when(ir::apply<bool>(ir::Op::Copy, condition), then, otherwise);
  }
  template <ir::Number Condition, class Then>
  void when(const Condition& condition, Then&& then) const {
    when(condition, then, [] {});
  }

  template <ir::Number N>
  ir::LocalArray<ir::Plain<N>> array(int size, const N& fill) const {
    return {size, fill};
  }

  template <class Table>
  auto array(Table& table) const {
    return ir::Span(Row(std::data(table), static_cast<int>(std::size(table))));
  }
};

/// A functor that takes `yoke::HostContext auto ctx` is never traced: it may use any C++, and runs on the host.
template <class Context>
concept HostContext = std::remove_cvref_t<Context>::on_host;

}  // namespace yoke
