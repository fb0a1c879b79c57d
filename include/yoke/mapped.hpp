#pragma once

#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>

#include "yoke/detail/describe.hpp"

namespace yoke {

template <class R>
class Dataset;

/// A map that has yet to learn where its emits go. Each member runs the job.
template <class Functor, class... Arguments>
class Mapped {
 public:
  Mapped(std::shared_ptr<Runtime> runtime, Functor functor, Arguments... arguments)
      : runtime_(std::move(runtime)), functor_(std::move(functor)), arguments_(std::move(arguments)...) {}

  /// For integer keys in [0, keys); any other key is an InputError. Gives a std::vector with an element for each key,
  /// or RowSums for yoke::sum_rows.
  template <class Fold>
  auto reduce_to_index(std::int64_t keys, const Fold& combiner) const {
    Stage stage;
    const detail::IndexEmits<Fold> emits(stage, keys, combiner);
    return combiner.finish(run(stage, emits, run_to_table).get(), keys);
  }

  /// The same as a matrix, without a copy. A cell's key is `row * columns + column`.
  template <ir::Scalar T, class Function>
  Matrix<T> reduce_to_matrix(std::int64_t rows, int columns, const Combiner<T, Function>& combiner) const {
    Stage stage;
    const std::int64_t keys = detail::checked_key_count(rows) * detail::checked_key_count(columns);
    const detail::IndexEmits<Combiner<T, Function>> emits(stage, keys, combiner);
    return {rows, columns, run(stage, emits, run_to_table)};
  }

  /// Folds every `ctx.emit(value)` into one value.
  template <class T, class Function, class Held>
  T reduce(const Combiner<T, Function, Held>& combiner) const {
    return reduce_to_index(1, combiner).front();
  }

  /// A KeyValue for each distinct key of type K, with the fold of its values. Their order depends on the keys alone.
  template <class K, class Fold>
  Dataset<KeyValue<K, typename Fold::Result>> reduce_by_key(const Fold& combiner) const {
    Stage stage;
    const detail::KeyedEmits<K, Fold> emits(stage, combiner);
    return {runtime_, run(stage, emits, run_by_key)};
  }

  /// For each integer key in [0, keys), the Row of its values in the order in which they were emitted.
  template <class V>
  Dataset<Row<V>> group_to_index(std::int64_t keys) const {
    Stage stage;
    const detail::IndexedAppendEmits<V> emits(stage, keys);
    const KeyValue<int, V> pair{};
    return {runtime_, run(stage, emits, run_to_groups, Layout::of<Row<V>>(), ir::offset_in(pair, pair.value))};
  }

  /// Every `ctx.emit(record)`, in order. For dense rows, pass `Layout::of_row<T>(columns)`.
  template <class R>
  Dataset<R> to_dataset(Layout layout = Layout::of<R>()) const {
    Stage stage;
    const detail::AppendEmits<R> emits(stage, std::move(layout));
    return {runtime_, run(stage, emits, run_to_source)};
  }

  /// Every `ctx.emit(key, value)`, in order, as yoke::group_by_key and yoke::join take them.
  template <class K, class V>
  Dataset<KeyValue<K, V>> pairs() const {
    return to_dataset<KeyValue<K, V>>();
  }

 private:
  template <class Emits, class Run, class... Rest>
  auto run(Stage& stage, const Emits& emits, Run& how, const Rest&... rest) const {
    const auto bound =
        std::apply([&](const auto&... argument) { return std::tuple{detail::bind(stage, argument)...}; }, arguments_);
    detail::describe_map(stage, emits, functor_, bound);
    return how(*runtime_, stage, rest...);
  }

  std::shared_ptr<Runtime> runtime_;
  Functor functor_;
  std::tuple<Arguments...> arguments_;
};

}  // namespace yoke
