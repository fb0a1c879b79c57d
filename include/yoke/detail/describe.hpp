#pragma once

// Instantiates a functor twice, on native and on traced values, and erases both into a Stage. The stage refers to
// what it was described from.

#include <tuple>
#include <type_traits>

#include "yoke/detail/emits.hpp"

namespace yoke::detail {

/// Turns a functor that returns its result into one that writes it.
template <class Functor>
struct StoreResult {
  const Functor& functor;

  template <class Context, class Result, class... Values>
    requires std::is_invocable_v<const Functor&, Context, const Values&...>
  void operator()(Context ctx, Result* result, const Values&... values) const {
    const auto returned = functor(ctx, values...);
    ir::assign_leaves(*result, returned);
  }
};

/// Turns a functor that returns its result into one that emits it.
template <class Functor>
struct EmitResult {
  const Functor& functor;

  template <class Context, class... Values>
    requires std::is_invocable_v<const Functor&, Context, const Values&...>
  void operator()(Context ctx, const Values&... values) const {
    ctx.emit(functor(ctx, values...));
  }
};

template <class Predicate>
struct EmitIf {
  const Predicate& predicate;

  template <class Context, class Record, class... Values>
    requires std::is_invocable_v<const Predicate&, Context, const Record&, const Values&...>
  void operator()(Context ctx, const Record& record, const Values&... values) const {
    ctx.when(yoke::cast<bool>(predicate(ctx, record, values...)), [&] { ctx.emit(record); });
  }
};

template <class Call>
void with_traced(const ir::Index& /*record*/, const Call& call) {
  call();
}
template <class Call, class First, class... Rest>
void with_traced(const ir::Index& record, const Call& call, const First& first, const Rest&... rest) {
  first.traced(record, [&](const auto& value) {
    detail::with_traced(
        record, [&](const auto&... values) { call(value, values...); }, rest...);
  });
}

template <class Emits, class Functor, class... Arguments>
void describe_map(Stage& stage, const Emits& emits, const Functor& functor, const std::tuple<Arguments...>& arguments) {
  using NativeSink = decltype(emits.native(nullptr, std::declval<RecordBuffer&>()));
  using TracedSink = decltype(emits.traced());
  static_assert(
      std::is_invocable_v<const Functor&, NativeContext<NativeSink>, typename Arguments::Native...>,
      "a functor takes (auto ctx, auto record), then one `auto` for each further argument, and is not mutable");

  stage.identity = typeid(std::tuple<Emits*, Functor*, Arguments*...>);
  constexpr bool traceable =
      Emits::traceable &&
      std::is_invocable_v<const Functor&, TraceContext<TracedSink>, const typename Arguments::Traced&...>;
  stage.map = [&](const Frame& frame, std::int64_t begin, std::int64_t end, std::byte* table, RecordBuffer& emitted) {
    auto loop = [&, begin, end, first = frame.first](const auto... at) {
      NativeSink sink = emits.native(table, emitted);
      const std::int64_t row_bytes = stage.ports.front().layout.bytes;
      Workspace workspace{
          {frame.rows.front() + begin * row_bytes, frame.rows.front() + end * row_bytes}, frame.pool, first + begin};
      const std::byte* record = workspace.rows.data();
      for (auto i = begin; i < end; ++i, record += row_bytes) {
        if constexpr (requires { sink.read_ahead(record); }) sink.read_ahead(record);
        functor(NativeContext<NativeSink>(&sink, first + i, &workspace), at(i)...);
      }
      if constexpr (requires { sink.flush(); }) sink.flush();
    };
    auto run = [&] { std::apply([&](const auto&... argument) { loop(argument.native(frame)...); }, arguments); };
    // A host functor may call libraries that are too large to inline.
    if constexpr (traceable) {
      detail::flattened(run);
    } else {
      run();
    }
  };

  if constexpr (traceable) {
    stage.trace_map = [&] {
      TracedSink sink = emits.traced();
      const ir::Index record = ir::this_record();
      const ir::Index first(ir::define(ir::Op::First, ir::Type::I64));
      auto call = [&](const auto&... values) { functor(TraceContext<TracedSink>(&sink, first + record), values...); };
      std::apply([&](const auto&... argument) { detail::with_traced(record, call, argument...); }, arguments);
    };
  }
}

}  // namespace yoke::detail
