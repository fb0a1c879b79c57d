#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/detail/describe.hpp"

namespace yoke {

/// A map that has yet to meet its reduce. Nothing runs until then.
template <class Functor, class... Arguments>
class Mapped {
 public:
  Mapped(std::shared_ptr<Runtime> runtime, Functor functor, Arguments... arguments)
      : runtime_(std::move(runtime)), functor_(std::move(functor)), arguments_(std::move(arguments)...) {}

  /// Runs the job, for integer keys in [0, keys); any other key is an InputError. Gives a std::vector with an element
  /// for each key, or RowSums for yoke::sum_rows.
  template <class Fold>
  auto reduce_to_index(std::int64_t keys, const Fold& combiner) const {
    Stage stage;
    const detail::IndexEmits<Fold> emits(stage, keys, combiner);
    const auto bound = bind_all(stage);
    detail::describe_map(stage, emits, functor_, bound);
    return combiner.finish(run(*runtime_, stage).get(), keys);
  }

 private:
  auto bind_all(Stage& stage) const {
    return std::apply([&](const auto&... argument) { return std::tuple{detail::bind(stage, argument)...}; },
                      arguments_);
  }

  std::shared_ptr<Runtime> runtime_;
  Functor functor_;
  std::tuple<Arguments...> arguments_;
};

/// An ordered, read-only collection of records, made by an Engine. Copies are cheap and share the records.
template <class R>
class Dataset {
 public:
  using Record = R;

  Dataset(std::shared_ptr<Runtime> runtime, std::shared_ptr<const Source> source)
      : runtime_(std::move(runtime)), source_(std::move(source)) {}

  std::int64_t size() const { return source_->size(); }
  int columns() const
    requires detail::is_dense<R>
  {
    return static_cast<int>(source_->layout().bytes / sizeof(typename R::value_type));
  }
  const std::shared_ptr<const Source>& source() const { return source_; }

  /// The same records, read once and kept: in memory, and on each device that has memory of its own. For a view of the
  /// user's memory nothing is copied; it is a promise that the memory no longer changes.
  Dataset cache() const { return {runtime_, cache_source(*runtime_, source_)}; }

  /// Calls `functor(ctx, record, arguments...)` for each record. An argument is a yoke::broadcast, a yoke::State, or
  /// another dataset of the same length, whose matching record is passed.
  template <class Functor, class... Arguments>
  Mapped<Functor, Dataset, Arguments...> map(Functor functor, Arguments... arguments) const {
    return {runtime_, std::move(functor), *this, std::move(arguments)...};
  }

  /// The dataset of what `functor`, called as by `map`, returns for each record.
  template <class Functor, class... Arguments>
  auto transform(const Functor& functor, const Arguments&... arguments) const {
    using Result =
        std::invoke_result_t<const Functor&, NativeContext<detail::NoEmits>, typename detail::Bound<Dataset>::Native,
                             typename detail::Bound<Arguments>::Native...>;
    const std::shared_ptr<std::byte> results = allocate(size() * sizeof(Result));
    Stage stage;
    auto records = detail::bind(stage, *this);
    const std::tuple bound{detail::ResultArgument<Result>(stage, results.get()), records,
                           detail::bind(stage, arguments)...};
    const detail::StoreResult<Functor> store{functor};
    const detail::NoEmits emits;
    detail::describe_map(stage, emits, store, bound);
    run(*runtime_, stage);
    return Dataset<Result>(runtime_,
                           std::make_shared<MemorySource>(Layout::of<Result>(), Records{results, size()}, true));
  }

  /// A copy of `count` records from `first` on: a std::vector, or a Matrix of dense rows.
  auto collect(std::int64_t first, std::int64_t count) const {
    if (first < 0 || count < 0 || count > size() - first) throw UsageError("collect reaches past the dataset's end");
    const auto records = source_->read(first, count).rows;
    if constexpr (detail::is_dense<R>) {
      auto rows = Matrix<typename R::value_type>::uninitialised(count, columns());
      std::copy_n(reinterpret_cast<const typename R::value_type*>(records.get()), count * columns(), rows.data());
      return rows;
    } else {
      return std::vector<R>(reinterpret_cast<const R*>(records.get()),
                            reinterpret_cast<const R*>(records.get()) + count);
    }
  }
  auto collect() const { return collect(0, size()); }

 private:
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<const Source> source_;
};

}  // namespace yoke
