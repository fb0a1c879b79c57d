#pragma once

// Each argument of a functor, bound to a stage. `native(frame)` gives a function from a record's place in the frame to
// what the functor receives; `traced(record, next)` calls `next` with the traced form of the same.

#include <memory>
#include <string>
#include <utility>

#include "yoke/broadcast.hpp"
#include "yoke/stage.hpp"
#include "yoke/state.hpp"

namespace yoke {

/// The record type of a dataset whose records are rows of T, all of one length. A functor sees each as a Row<T>.
template <class T>
struct Dense {
  using value_type = T;
};

namespace detail {

template <class R>
inline constexpr bool is_dense = false;
template <class T>
inline constexpr bool is_dense<Dense<T>> = true;

inline int add_port(Stage& stage, Port port) {
  if (port.source && !stage.ports.empty() && std::min(port.source->size(), stage.source().size()) == Source::streamed) {
    throw UsageError(
        "a dataset that is read from a file has no length yet: call cache() before pairing it with another");
  }
  if (port.source && !stage.ports.empty() && port.source->size() != stage.source().size()) {
    throw UsageError("a dataset or state of " + std::to_string(port.source->size()) +
                     " records cannot accompany a dataset of " + std::to_string(stage.source().size()));
  }
  stage.ports.push_back(std::move(port));
  return static_cast<int>(stage.ports.size()) - 1;
}

template <class R>
class RecordArgument {
 public:
  using Native = R;
  using Traced = ir::Traced<R>;

  RecordArgument(Stage& stage, const std::shared_ptr<const Source>& source)
      : port_(add_port(stage, {source->layout(), source})) {}

  auto native(const Frame& frame) const {
    return [rows = reinterpret_cast<const R*>(frame.rows[port_])](std::int64_t i) { return rows[i]; };
  }
  template <class Next>
  void traced(const ir::Index& record, const Next& next) const {
    next(ir::Place{Buffer::of_port(port_), record}.template load<R>(0));
  }

 private:
  int port_;
};

template <class T>
class RecordArgument<Dense<T>> {
 public:
  using Native = Row<T>;
  using Traced = ir::DenseRow<T>;

  RecordArgument(Stage& stage, const std::shared_ptr<const Source>& source)
      : port_(add_port(stage, {source->layout(), source})),
        columns_(static_cast<int>(source->layout().bytes / sizeof(T))) {}

  auto native(const Frame& frame) const {
    return [rows = reinterpret_cast<const T*>(frame.rows[port_]), columns = columns_](std::int64_t i) {
      return Row<T>(rows + i * columns, columns);
    };
  }
  template <class Next>
  void traced(const ir::Index& record, const Next& next) const {
    next(Traced({Buffer::of_port(port_), record}, columns_));
  }

 private:
  int port_;
  int columns_;
};

template <class T>
class BroadcastArgument {
 public:
  using Native = decltype(Share<false>{}(std::declval<const T&>()));
  using Traced = decltype(Share<true>{}(std::declval<const T&>()));

  explicit BroadcastArgument(const T& value) : value_(&value) {}

  auto native(const Frame& /*frame*/) const {
    return [view = Share<false>{}(*value_)](std::int64_t /*i*/) { return view; };
  }
  template <class Next>
  void traced(const ir::Index& /*record*/, const Next& next) const {
    next(Share<true>{}(*value_));
  }

 private:
  const T* value_;
};

/// A pointer to the record's place among the results.
template <class T>
class ResultArgument {
 public:
  using Native = T*;
  using Traced = ir::Traced<T>*;

  ResultArgument(Stage& stage, Port port) {
    port.layout = Layout::of<T>();
    port_ = add_port(stage, std::move(port));
  }

  auto native(const Frame& frame) const {
    return [rows = reinterpret_cast<T*>(frame.rows[port_])](std::int64_t i) { return rows + i; };
  }
  template <class Next>
  void traced(const ir::Index& record, const Next& next) const {
    ir::Traced<T> value;
    next(&value);
    ir::Place{Buffer::of_port(port_), record}.template store<T>(value, 0);
  }

 private:
  int port_;
};

template <class T>
class StateArgument {
 public:
  using Native = T*;
  using Traced = ir::Traced<T>*;

  StateArgument(Stage& stage, const State<T>& state)
      : before_(stage,
                std::make_shared<MemorySource>(Layout::of<T>(), Records{state.halves_->current, state.size_}, false)),
        after_(stage, {.layout = {}, .results = state.halves_->next.get()}) {
    stage.on_success.emplace_back([halves = state.halves_] { halves->current.swap(halves->next); });
  }

  auto native(const Frame& frame) const {
    return [before = before_.native(frame), after = after_.native(frame)](std::int64_t i) {
      *after(i) = before(i);
      return after(i);
    };
  }
  template <class Next>
  void traced(const ir::Index& record, const Next& next) const {
    after_.traced(record, [&](ir::Traced<T>* value) {
      before_.traced(record, [&](const ir::Traced<T>& before) { *value = before; });
      next(value);
    });
  }

 private:
  RecordArgument<T> before_;
  ResultArgument<T> after_;
};

class CounterArgument : public ResultArgument<std::int64_t> {
 public:
  CounterArgument(Stage& stage, const Counter& counter)
      : ResultArgument(stage, {.layout = {}, .total = counter.total_.get()}) {}

  auto native(const Frame& frame) const {
    return [at = ResultArgument::native(frame)](std::int64_t i) { return &(*at(i) = 0); };
  }
};

inline CounterArgument bind(Stage& stage, const Counter& counter) { return {stage, counter}; }
template <class T>
BroadcastArgument<T> bind(Stage& /*stage*/, const Broadcast<T>& broadcast) {
  return BroadcastArgument<T>(*broadcast.value);
}
template <class T>
StateArgument<T> bind(Stage& stage, const State<T>& state) {
  return {stage, state};
}
template <class Data>
auto bind(Stage& stage, const Data& dataset) {
  static_assert(
      requires { dataset.source(); },
      "after the functor come yoke::broadcast(value), a yoke::State, a yoke::Counter, or a dataset of the same length");
  return RecordArgument<typename Data::Record>(stage, dataset.source());
}

template <class Argument>
using Bound = decltype(detail::bind(std::declval<Stage&>(), std::declval<const Argument&>()));

}  // namespace detail
}  // namespace yoke
