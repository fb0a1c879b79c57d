#pragma once

#include <initializer_list>
#include <iterator>
#include <utility>

#include "yoke/ir/value.hpp"

namespace yoke::ir {

/// Marks a range-for loop in the trace: reaching ++ ends an iteration, and being destroyed before it is an early exit.
/// `Element` turns the index into what the loop yields.
template <class Index, class Element>
class LoopIterator {
 public:
  LoopIterator(std::initializer_list<Handle> bounds, Element element)
      : element_(std::move(element)), index_(open_loop(type_of<Index>(), bounds)) {}
  LoopIterator(const LoopIterator&) = delete;
  LoopIterator& operator=(const LoopIterator&) = delete;
  ~LoopIterator() { close_loop(); }

  bool operator!=(std::default_sentinel_t) const { return loop_continues(); }
  void operator++() { next_iteration(); }
  auto operator*() const { return element_(index_); }

 private:
  Element element_;
  Value<Index> index_;
};

/// The integers from `begin` up to `end`, or without an end.
template <class Index, bool bounded = true>
class Range {
 public:
  template <class Begin, class End>
  Range(const Begin& begin, const End& end)
      : begin_(ir::apply<Index>(Op::Copy, begin)), end_(ir::apply<Index>(Op::Copy, end)) {}

  auto begin() const {
    auto copy = [](const Value<Index>& index) { return index; };
    using Iterator = LoopIterator<Index, decltype(copy)>;
    if constexpr (bounded) {
      return Iterator({begin_.read(), end_.read()}, copy);
    } else {
      return Iterator({begin_.read()}, copy);
    }
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  Value<Index> begin_;
  Value<Index> end_;
};

/// The first element of a loop over anything with size() and [].
template <class View>
auto begin_elements(View& view) {
  auto element = [&view](const Value<int>& index) { return view[index]; };
  return LoopIterator<int, decltype(element)>({operand<int>(0), operand<int>(view.size())}, element);
}

/// Traces each arm once, however many branches follow.
template <class Then, class Otherwise>
void when(const Value<bool>& condition, Then&& then, Otherwise&& otherwise) {
  const Arm arm = open_region(Op::If, {condition.read()});
  if (arm == Arm::Then) then();
  if (arm == Arm::Otherwise) otherwise();
  close_region();
}

/// Traces code that must run for one record at a time. It may read outer variables but not change them.
template <class Body>
void serial(Body&& body) {
  if (open_region(Op::Serial, {}) == Arm::Then) body();
  close_region();
}

}  // namespace yoke::ir
