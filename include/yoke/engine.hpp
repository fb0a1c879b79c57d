#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/devices.hpp"
#include "yoke/future.hpp"
#include "yoke/io/table.hpp"
#include "yoke/options.hpp"
#include "yoke/profile.hpp"

namespace yoke {

/// Makes datasets, and runs their jobs. It is thread-safe, works in TBB arenas of its own, and prints nothing.
/// Copies share one engine, which lives as long as any of them or of its datasets.
class Engine {
 public:
  /// Throws UsageError for a bad option, and DeviceError if a device that `options` names is absent.
  explicit Engine(EngineOptions options = {});

  /// The elements of a std::vector, array or span. An lvalue is not copied: it must outlive the dataset, and stay
  /// unchanged while a job runs. An rvalue is taken over.
  template <std::ranges::contiguous_range Values>
  auto from(Values&& values) const {
    using R = std::ranges::range_value_t<Values>;
    const auto held = broadcast(std::forward<Values>(values)).value;
    return in_memory<R>(Layout::of<R>(), std::ssize(*held), held, std::data(*held));
  }

  /// The rows of a matrix, on the same terms.
  template <class Rows, class T = typename std::remove_cvref_t<Rows>::value_type>
    requires std::same_as<std::remove_cvref_t<Rows>, Matrix<T>>
  Dataset<Dense<T>> from(Rows&& matrix) const {
    const auto held = broadcast(std::forward<Rows>(matrix)).value;
    return in_memory<Dense<T>>(Layout::of_row<T>(held->columns()), held->rows(), held, held->data());
  }

  /// Row-major numbers in the user's memory, which are not copied.
  template <class T>
  Dataset<Dense<T>> from(const T* numbers, std::int64_t rows, int columns) const {
    return in_memory<Dense<T>>(Layout::of_row<T>(columns), rows, nullptr, numbers);
  }

  /// Records that are made when a job needs them, and then dropped. `fill(first, records)` is called from many threads,
  /// and must give the same records each time.
  template <class R>
  Dataset<R> generate(std::int64_t size, std::function<void(std::int64_t, std::span<R>)> fill) const {
    return generated<R, R>(Layout::of<R>(), size, std::move(fill));
  }

  /// The same for dense rows: `fill(first_row, numbers)` writes whole rows.
  template <class T>
  Dataset<Dense<T>> generate(std::int64_t rows, int columns,
                             std::function<void(std::int64_t, std::span<T>)> fill) const {
    return generated<Dense<T>, T>(Layout::of_row<T>(columns), rows, std::move(fill));
  }

  /// Records that each job reads anew from a stream, such as a file of the user's own format.
  template <class R>
  Dataset<R> stream(StreamSource::Open open, Layout layout = Layout::of<R>()) const {
    return {runtime_, std::make_shared<StreamSource>(std::move(layout), std::move(open))};
  }

  /// The integers in [0, size).
  Dataset<std::int64_t> range(std::int64_t size) const;

  /// The numeric columns of a CSV, TSV, .npy or LIBSVM input, as float or double, and cached. yoke::read_table offers
  /// more choices.
  template <std::floating_point T>
  Dataset<Dense<T>> read_dense(const std::string& path) const {
    const TableInput input{.paths = {path}, .precision = std::same_as<T, float> ? Precision::Float : Precision::Double};
    return std::get<Dataset<Dense<T>>>(read_table(*this, input).rows).cache();
  }

  /// Starts `work()`, which may run any number of jobs, on a thread of its own. Jobs that run together share the cores,
  /// the devices and the budget, and fill each other's gaps.
  template <class Work>
  Future<std::invoke_result_t<Work&>> submit(Work work) const {
    return Future<std::invoke_result_t<Work&>>(std::move(work));
  }

  /// Calls `body(begin, end)` for each run of `run` integers in [0, count), on the engine's threads: for plain host
  /// code between jobs. The runs do not depend on the number of threads. If calls throw, one of their exceptions comes
  /// through.
  void parallel_for(std::int64_t count, std::int64_t run,
                    const std::function<void(std::int64_t, std::int64_t)>& body) const;

  int threads() const;
  /// The budget in bytes.
  std::int64_t memory() const;
  Statistics statistics() const;
  /// Empty unless EngineOptions::profile asks for it.
  Profile profile() const;
  /// The OpenCL C source of each kernel that has run.
  std::vector<std::string> kernels() const;

 private:
  template <class R>
  friend class Dataset;

  explicit Engine(std::shared_ptr<Runtime> runtime, std::nullptr_t /*unlike any options*/)
      : runtime_(std::move(runtime)) {}

  template <class R>
  Dataset<R> in_memory(Layout layout, std::int64_t size, const std::shared_ptr<const void>& owner,
                       const void* records) const {
    const Records held{{owner, static_cast<const std::byte*>(records)}, size};
    return {runtime_, std::make_shared<MemorySource>(std::move(layout), held, false)};
  }

  template <class R, class T, class Fill>
  Dataset<R> generated(Layout layout, std::int64_t size, Fill fill) const {
    auto fill_bytes = [fill = std::move(fill)](std::int64_t first, std::span<std::byte> bytes) {
      fill(first, {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)});
    };
    return {runtime_, std::make_shared<GeneratedSource>(std::move(layout), size, std::move(fill_bytes))};
  }

  std::shared_ptr<Runtime> runtime_;
};

template <class R>
Engine Dataset<R>::engine() const {
  return Engine(runtime_, nullptr);
}

}  // namespace yoke
