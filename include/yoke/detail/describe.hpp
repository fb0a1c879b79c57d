#pragma once

// Instantiates a functor twice, on native and on traced values, and erases both into a Stage. The stage refers to
// what it was described from.

#include <tuple>
#include <type_traits>

#include "yoke/combiners.hpp"
#include "yoke/context.hpp"
#include "yoke/detail/arguments.hpp"

namespace yoke::detail {

/// Where a job without a combiner sends its emits.
struct NoEmits {
  static constexpr bool traceable = true;

  NoEmits native(std::byte* /*table*/) const { return {}; }
  NoEmits traced() const { return {}; }
  template <class... Values>
  void emit(const Values&... /*values*/) const {
    static_assert(sizeof...(Values) == 0, "transform takes its result from `return`: to emit, use map");
  }
};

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

[[noreturn]] void key_out_of_range(std::int64_t record, std::int64_t key, std::int64_t keys);

/// Emits into an array with a slot for each key in [0, keys).
template <class Fold>
class IndexEmits {
 public:
  static constexpr bool traceable = Fold::traceable;

  IndexEmits(Stage& stage, std::int64_t keys, const Fold& fold) : fold_(fold), keys_(keys), bytes_(fold.slot().bytes) {
    if (keys < 0 || keys > std::numeric_limits<int>::max())
      throw UsageError("reduce_to_index takes 0 to 2^31 - 1 keys");
    stage.keys = keys;
    stage.slot = fold.slot();
    stage.clear = [this](std::byte* table, std::int64_t begin, std::int64_t end) {
      for (auto key = begin; key < end; ++key) fold_.clear(NativePlace{table + key * bytes_});
    };
    stage.merge = [this](std::byte* table, std::byte* other, std::int64_t begin, std::int64_t end) {
      for (auto key = begin; key < end; ++key) {
        fold_.merge(NativePlace{table + key * bytes_}, NativePlace{other + key * bytes_});
      }
    };
    if constexpr (traceable) {
      stage.trace_clear = [this] { fold_.clear(ir::Place{Buffer::table, ir::this_record()}); };
      stage.trace_merge = [this] {
        const ir::Index key = ir::this_record();
        fold_.merge(ir::Place{Buffer::table, key}, ir::Place{Buffer::other_table, key});
      };
    }
  }

  struct Native {
    Fold fold;
    std::byte* table;
    std::int64_t keys;
    std::int64_t bytes;

    template <class Key, class Value>
    void emit(std::int64_t record, const Key& key, const Value& value) const {
      static_assert(std::is_integral_v<Key> || std::is_enum_v<Key>,
                    "reduce_to_index takes integer keys: convert with yoke::cast<int>(key)");
      const auto row = static_cast<std::int64_t>(key);
      if (row < 0 || row >= keys) key_out_of_range(record, row, keys);
      fold.add(NativePlace{table + row * bytes}, value);
    }
  };
  Native native(std::byte* table) const { return {fold_, table, keys_, bytes_}; }

  struct Traced {
    const Fold& fold;

    template <class Key, class Value>
    void emit(const ir::Index& /*record*/, const Key& key, const Value& value) const {
      ir::serial([&] {
        const ir::Place slot{Buffer::table, yoke::cast<std::int64_t>(key)};
        ir::when(
            yoke::cast<std::uint64_t>(slot.row) < yoke::cast<std::uint64_t>(ir::rows_of(Buffer::table)),
            [&] { fold.add(slot, value); }, [] { ir::effect(ir::Op::Fault); });
      });
    }
  };
  Traced traced() const { return {fold_}; }

 private:
  const Fold& fold_;
  std::int64_t keys_;
  std::int64_t bytes_;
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
  using NativeSink = decltype(emits.native(nullptr));
  using TracedSink = decltype(emits.traced());
  static_assert(
      std::is_invocable_v<const Functor&, NativeContext<NativeSink>, typename Arguments::Native...>,
      "a functor takes (auto ctx, auto record), then one `auto` for each further argument, and is not mutable");

  stage.identity = typeid(std::tuple<Emits*, Functor*, Arguments*...>);
  stage.map = [&](const Frame& frame, std::int64_t begin, std::int64_t end, std::byte* table) {
    NativeSink sink = emits.native(table);
    auto loop = [&, first = frame.first](const auto... at) {
      for (auto i = begin; i < end; ++i) functor(NativeContext<NativeSink>(&sink, first + i), at(i)...);
    };
    std::apply([&](const auto&... argument) { loop(argument.native(frame)...); }, arguments);
  };

  if constexpr (Emits::traceable &&
                std::is_invocable_v<const Functor&, TraceContext<TracedSink>, const typename Arguments::Traced&...>) {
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
