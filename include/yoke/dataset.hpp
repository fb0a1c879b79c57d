#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/mapped.hpp"
#include "yoke/order.hpp"

namespace yoke {

class Engine;

/// Records in memory that own the text and rows that they point to. Copies share them.
template <class R>
class Collected : public std::span<const R> {
 public:
  explicit Collected(Records records) : std::span<const R>(records.as<R>()), records_(std::move(records)) {}

 private:
  Records records_;
};

/// An ordered, read-only collection of records, made by an Engine. Copies are cheap and share the records.
///
/// A dataset from a file is read anew by each job, unless it is cached. Any dataset that a job returns is stored: in
/// memory within the engine's budget, and on disk beyond it.
template <class R>
class Dataset {
 public:
  using Record = R;
  /// What host code sees of a record.
  using Value = typename detail::RecordArgument<R>::Native;

  Dataset(std::shared_ptr<Runtime> runtime, SourcePointer source)
      : runtime_(std::move(runtime)), source_(std::move(source)) {}

  /// Takes a pass over a file that is not cached.
  std::int64_t size() const {
    if (source_->size() != Source::streamed) return source_->size();
    std::int64_t size = 0;
    scan(*runtime_, source_, [&](const Records& records) { return [&size, count = records.count] { size += count; }; });
    return size;
  }
  int columns() const
    requires detail::is_dense<R>
  {
    return static_cast<int>(source_->layout().bytes / sizeof(typename R::value_type));
  }
  /// The engine that made it.
  Engine engine() const;
  const SourcePointer& source() const { return source_; }
  const std::shared_ptr<Runtime>& runtime() const { return runtime_; }

  /// The same records, read once and stored, and kept on each device that has memory of its own. For a view of the
  /// user's memory nothing is copied; it is a promise that the memory no longer changes.
  Dataset cache() const { return {runtime_, cache_source(*runtime_, source_)}; }

  /// The same records for one last job, which frees their memory as it goes, unless something else still shares them.
  /// Reading them again, as a job does that reruns after a device gave wrong results, may throw UsageError.
  Dataset drain() && { return {runtime_, drain_source(std::move(source_))}; }

  /// `count` records from `first` on, without a copy.
  Dataset slice(std::int64_t first, std::int64_t count) const {
    return {runtime_, slice_source(source_->size() == Source::streamed ? cache().source_ : source_, first, count)};
  }

  /// The records at `indices`, in that order. Each job that reads them gathers them anew. This dataset must be in
  /// memory: a view of the user's, or stored within the budget.
  Dataset take(const Dataset<std::int64_t>& indices) const {
    return {runtime_, gather_source(source_, indices.cache().source())};
  }

  /// Calls `functor(ctx, record, arguments...)` for each record. An argument is a yoke::broadcast, a yoke::State, a
  /// yoke::Counter, or another dataset of the same length, whose matching record is passed.
  template <class Functor, class... Arguments>
  Mapped<Functor, Dataset, Arguments...> map(Functor functor, Arguments... arguments) const {
    return {runtime_, std::move(functor), *this, std::move(arguments)...};
  }

  /// The dataset of what `functor`, called as by `map`, returns for each record.
  template <class Functor, class... Arguments>
  auto transform(const Functor& functor, const Arguments&... arguments) const {
    using Result = std::invoke_result_t<const Functor&, NativeContext<detail::NoEmits>, Value,
                                        typename detail::Bound<Arguments>::Native...>;
    if constexpr (ir::view_depth<Result> > 0) {
      return map(detail::EmitResult<Functor>{functor}, arguments...).template to_dataset<Result>();
    } else {
      Stage stage;
      auto records = detail::bind(stage, *this);
      const std::tuple bound{detail::ResultArgument<Result>(stage, {}), records, detail::bind(stage, arguments)...};
      const detail::StoreResult<Functor> store{functor};
      const detail::NoEmits emits;
      detail::describe_map(stage, emits, store, bound);
      return Dataset<Result>(runtime_, run_to_source(*runtime_, stage));
    }
  }

  /// The records, in order, for which `predicate`, called as by `map`, returns true.
  template <class Predicate, class... Arguments>
  Dataset filter(const Predicate& predicate, const Arguments&... arguments) const {
    return map(detail::EmitIf<Predicate>{predicate}, arguments...).template to_dataset<R>(source_->layout());
  }

  /// The `count` records with the least `key(record)`, least first. `key` is plain host code; yoke/order.hpp says what
  /// it may return. Records with equal keys keep their order.
  template <class Key>
  Dataset top(std::int64_t count, const Key& key) const {
    auto encode = [&](const std::byte* row, GrowingBytes& bytes) { detail::encode_order(key(value_at(row)), bytes); };
    return {runtime_, sort_source(*runtime_, source_, detail::key_encoder(source_->layout().bytes, encode), count)};
  }
  /// All records in that order.
  template <class Key>
  Dataset sort_by(const Key& key) const {
    return top(std::numeric_limits<std::int64_t>::max(), key);
  }

  /// Deals the records, in order, into `parts` datasets by the index that `part(record)`, plain host code, returns.
  template <class Part>
  std::vector<Dataset> partition(int parts, const Part& part) const {
    if (parts < 1) throw UsageError("partition needs at least one part");
    auto checked_part = [&](const Value& record) {
      const auto index = static_cast<std::int64_t>(part(record));
      if (index < 0 || index >= parts)
        throw InputError("a partitioner returned " + std::to_string(index) + ", which is no part");
      return index;
    };
    const Dataset sorted = sort_by(checked_part);
    std::vector<std::int64_t> sizes(parts);
    sorted.for_each_run([&](const auto& for_records) {
      std::vector<KeyValue<std::int64_t, std::int64_t>> counts;
      for_records([&](const Value& record) {
        const std::int64_t index = checked_part(record);
        if (counts.empty() || counts.back().key != index) counts.push_back({index, 0});
        ++counts.back().value;
      });
      return [&sizes, counts] {
        for (const auto& [index, count] : counts) sizes[index] += count;
      };
    });
    std::vector<Dataset> datasets;
    for (std::int64_t first = 0; const std::int64_t size : sizes) {
      datasets.push_back(sorted.slice(std::exchange(first, first + size), size));
    }
    return datasets;
  }

  /// Calls `visit(record)` on the host, in order, from one thread at a time. A record's text and rows last only as long
  /// as that call.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for_each_run([&](const auto& for_records) { return [&visit, for_records] { for_records(visit); }; });
  }

  /// The parallel form of `for_each`. Calls `prepare(for_records)` for runs of records, from many threads;
  /// `for_records(visit)` visits one run. What `prepare` returns is then called in order, from one thread at a time.
  template <class PrepareRun>
  void for_each_run(const PrepareRun& prepare) const {
    scan(*runtime_, source_, [&](const Records& records) {
      return prepare([this, records, bytes = source_->layout().bytes](auto&& visit) {
        for (std::int64_t i = 0; i < records.count; ++i) visit(value_at(records.rows.get() + i * bytes));
      });
    });
  }

  /// A copy of the records in memory: a std::vector; a Matrix of dense rows; or Collected, if they hold text or rows.
  auto collect() const {
    if constexpr (detail::is_dense<R>) {
      using T = typename R::value_type;
      const Records records = copy();
      return Matrix<T>(records.count, columns(), std::const_pointer_cast<std::byte>(records.rows));
    } else if constexpr (ir::view_depth<R> > 0) {
      return Collected<R>(copy());
    } else {
      std::vector<R> values;
      values.reserve(std::max<std::int64_t>(source_->size(), 0));
      visit_runs([&](const Records& run) { values.insert(values.end(), run.as<R>().begin(), run.as<R>().end()); });
      return values;
    }
  }
  auto collect(std::int64_t first, std::int64_t count) const { return slice(first, count).collect(); }

 private:
  Value value_at(const std::byte* row) const {
    if constexpr (detail::is_dense<R>) {
      return {reinterpret_cast<const typename R::value_type*>(row), columns()};
    } else {
      return *reinterpret_cast<const R*>(row);
    }
  }

  void visit_runs(const std::function<void(const Records&)>& visit) const {
    if (source_->in_memory()) return visit(source_->read(0, source_->size()));
    scan(*runtime_, source_, [&](const Records& run) { return [&visit, run] { visit(run); }; });
  }

  Records copy() const {
    RecordBuffer buffer(source_->layout());
    visit_runs([&](const Records& run) { buffer.add_rows(run.rows.get(), run.count); });
    return buffer.release();
  }

  std::shared_ptr<Runtime> runtime_;
  SourcePointer source_;
};

}  // namespace yoke
