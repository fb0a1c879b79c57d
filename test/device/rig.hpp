#pragma once

// One stage on one device, without the runtime between them.

#include "base/views.hpp"
#include "device/driver.hpp"
#include "device/opencl.hpp"
#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

inline FoundDevice tested_device() {
  const std::vector<FoundDevice>& all = discovered_devices().devices;
  const auto found = std::ranges::find(all, device_kind(), [](const FoundDevice& one) { return one.info.kind; });
  REQUIRE(found != all.end());
  return *found;
}

/// A stage that reads one dataset, and then broadcasts. `Emits` is made from the stage and `how`.
template <class Emits, class Functor, class... Arguments>
struct Described {
  Described(const Functor& map, const auto& how, const Arguments&... arguments)
      : functor(map),
        given(arguments...),
        emits(std::apply([&](const auto&... parts) { return Emits(stage, parts...); }, how)),
        bound(std::apply([&](const auto&... one) { return std::tuple{detail::bind(stage, one)...}; }, given)) {
    detail::describe_map(stage, emits, functor, bound);
  }

  Stage stage;
  Functor functor;
  std::tuple<Arguments...> given;
  Emits emits;
  std::tuple<detail::Bound<Arguments>...> bound;
};

template <class Emits, class Functor, class... Arguments>
std::shared_ptr<const Stage> stage_of(const auto& how, const Functor& functor, const Arguments&... arguments) {
  const auto described = std::make_shared<Described<Emits, Functor, Arguments...>>(functor, how, arguments...);
  return {described, &described->stage};
}

/// Sums what `functor` emits for 7 keys.
template <class T>
std::shared_ptr<const Stage> summing(const auto& functor, const auto&... arguments) {
  using Fold = std::remove_const_t<decltype(sum<T>)>;
  return stage_of<detail::IndexEmits<Fold>>(std::tuple(7, std::cref(sum<T>)), functor, arguments...);
}

struct Rig {
  static constexpr std::int64_t block = 256;

  Rig(std::shared_ptr<const Stage> described, EngineOptions options, FoundDevice description = tested_device())
      : stage(std::move(described)),
        traced(trace(*stage)),
        found(std::move(description)),
        device(found, settled(std::move(options))) {
    build({});
  }

  void build(const KernelTuning& tuning) {
    mapper.reset();
    kernel = device.build(traced.program, tuning, false);
    mapper = kernel->bind(*stage, traced.shared);
  }

  /// By default, of all records.
  Split split(std::int64_t first = 0, std::int64_t count = -1) const {
    const Records records = stage->source().read(first, count < 0 ? stage->source().size() : count);
    Split split{.frame = {first, records.count, {const_cast<std::byte*>(records.rows.get())}},
                .block_records = block,
                .inputs = {records}};
    split.tables = allocate(split.blocks() * stage->table_bytes());
    return split;
  }

  /// The bytes of the tables and of the emitted rows, which must have no views or padding.
  std::string output_of(const Split& split) const {
    std::string bytes(reinterpret_cast<const char*>(split.tables.get()), split.blocks() * stage->table_bytes());
    for (const Records& records : split.emitted) {
      bytes.append(reinterpret_cast<const char*>(records.rows.get()), records.count * stage->emitted->bytes);
    }
    return bytes;
  }

  /// Whether the device gives what the host gives.
  bool maps_right(Split split) {
    Split native = this->split(split.frame.first, split.frame.count);
    map_on_host(*stage, native);
    const Mapper::Outcome outcome = mapper->map(split);
    return !outcome.faulted && !outcome.recalled && output_of(split) == output_of(native);
  }

  static EngineOptions settled(EngineOptions options) {
    if (options.threads == 0) options.threads = 1024;
    if (options.cache_dir.empty()) options.cache_dir = default_cache_dir();
    return options;
  }

  std::shared_ptr<const Stage> stage;
  Trace traced;
  FoundDevice found;
  OpenClDevice device;
  std::shared_ptr<const BuiltKernel> kernel;
  std::unique_ptr<Mapper> mapper;
};

inline Dataset<std::int64_t> numbers(std::int64_t count) { return Engine(host().options).range(count).cache(); }

/// Each block has sums of its own, so a split that is read from the wrong place shows.
inline std::shared_ptr<const Stage> sums_of(const Dataset<std::int64_t>& values) {
  return summing<std::int64_t>([](auto ctx, auto x) { ctx.emit(x % 7, x); }, values);
}

}  // namespace yoke::test
