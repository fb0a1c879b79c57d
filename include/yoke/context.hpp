#pragma once

// The first argument of every functor. NativeContext runs it on the host and TraceContext records it; a functor that
// takes `auto ctx` cannot tell them apart.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "yoke/ir/views.hpp"
#include "yoke/memory.hpp"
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

/// Memory for local arrays, taken and given back in the order of a stack. Unlike the real stack it keeps its content
/// until it is taken again, so a functor can return a slice of its array.
class ArrayStack {
 public:
  void* push(std::size_t bytes) {
    if (depth_ == levels_.size()) levels_.emplace_back();
    Level& level = levels_[depth_];
    if (level.bytes < bytes) level = {allocate(bytes), bytes};
    ++depth_;
    return level.memory.get();
  }
  void pop() { --depth_; }

 private:
  struct Level {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
  };

  std::vector<Level> levels_;
  std::size_t depth_ = 0;
};

/// What the records of one block share on the host.
struct Workspace {
  /// The block's rows in the mapped dataset. They do not change, so a primitive may work ahead on them.
  std::span<const std::byte> rows;
  /// Holds the elements that those rows point to. Empty if unknown.
  std::span<const std::byte> pool = {};
  /// The index of the first row.
  std::int64_t first = 0;
  ArrayStack arrays = {};
  /// What yoke::nearest has worked out for the next rows.
  std::shared_ptr<void> screened_ahead = nullptr;
};

template <class T>
class LocalArray {
 public:
  using value_type = T;

  LocalArray(ArrayStack& stack, int size, T fill)
      : stack_(stack), data_(static_cast<T*>(stack.push(size * sizeof(T)))), size_(size) {
    std::fill_n(data_, size, fill);
  }
  LocalArray(const LocalArray&) = delete;
  LocalArray& operator=(const LocalArray&) = delete;
  ~LocalArray() { stack_.pop(); }

  int size() const { return size_; }
  T& operator[](std::int64_t index) const { return data_[index]; }
  T* data() const { return data_; }
  /// The elements in [begin, end).
  Row<T> slice(int begin, int end) const { return {data_ + begin, end - begin}; }
  operator Row<T>() const { return slice(0, size_); }

 private:
  ArrayStack& stack_;
  T* data_;
  int size_;
};

template <class Begin, class End>
using IndexOf = decltype(ir::Plain<Begin>{} + ir::Plain<End>{});

/// Starts to load a cache line.
inline void touch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // GCC drops a loop that only prefetches
}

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

  /// Hints, which change no result: that a dense key will soon be emitted, or that a row will soon be read. Where a
  /// table is far larger than the host's caches, a loop of hints lets its misses overlap.
  template <class Target>
  void prefetch([[maybe_unused]] const Target& target) const {
    if constexpr (requires { sink_->prefetch(target); }) sink_->prefetch(target);
  }
  template <class T>
  void prefetch(Row<T> row) const {
    const auto* end = reinterpret_cast<const char*>(row.end());
    for (const auto* line = reinterpret_cast<const char*>(row.begin()); line < end; line += 64) touch(line);
    if (row.size() > 0) touch(end - 1);
  }

 private:
  Sink* sink_;
  Position index_;
};

}  // namespace detail

template <class Sink>
class NativeContext : public detail::ContextBase<Sink, std::int64_t> {
 public:
  NativeContext(Sink* sink, std::int64_t index, detail::Workspace* workspace)
      : detail::ContextBase<Sink, std::int64_t>(sink, index), workspace_(workspace) {}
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
    return {workspace_->arrays, size, fill};
  }

  /// A read-only view of a C array, std::array or std::vector, which any value may index.
  template <class Table>
  auto array(Table& table) const {
    return Row(std::data(table), static_cast<int>(std::size(table)));
  }

  /// For the library's primitives.
  detail::Workspace& workspace() const { return *workspace_; }

 private:
  detail::Workspace* workspace_;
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
