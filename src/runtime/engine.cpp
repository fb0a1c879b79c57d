#include "yoke/engine.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include "runtime/runtime.hpp"

namespace yoke {

Engine::Engine(EngineOptions options) : runtime_(std::make_shared<Runtime>(std::move(options))) {}

Dataset<std::int64_t> Engine::range(std::int64_t size) const {
  return generate<std::int64_t>(size, [](std::int64_t first, std::span<std::int64_t> numbers) {
    std::iota(numbers.begin(), numbers.end(), first);
  });
}

Table Engine::read_table(const TableInput& input) const {
  auto progress = [&](std::int64_t done, std::int64_t total) { runtime_->report({"reading", done, total}); };
  return runtime_->arena().execute([&] { return yoke::read_table(input, progress); });
}

int Engine::threads() const { return runtime_->options().threads; }
Statistics Engine::statistics() const { return runtime_->ledger().statistics(); }
std::vector<std::string> Engine::kernels() const { return runtime_->ledger().kernels(); }

std::shared_ptr<const Source> cache_source(Runtime& runtime, const std::shared_ptr<const Source>& source) {
  if (source->cached()) return source;
  const Layout& layout = source->layout();
  if (source->in_memory()) {
    return std::make_shared<MemorySource>(layout, source->read(0, source->size()), true);
  }
  const auto rows = allocate(source->size() * layout.bytes);
  const std::int64_t step = divide_up(1 << 20, std::max<std::int64_t>(layout.bytes, 1));
  runtime.arena().execute([&] {
    tbb::parallel_for(std::int64_t{0}, source->size(), step, [&](std::int64_t first) {
      const std::int64_t count = std::min(step, source->size() - first);
      std::copy_n(source->read(first, count).rows.get(), count * layout.bytes, rows.get() + first * layout.bytes);
    });
  });
  return std::make_shared<MemorySource>(layout, Records{rows, source->size()}, true);
}

void detail::key_out_of_range(std::int64_t record, std::int64_t key, std::int64_t keys) {
  throw InputError(
      fmt::format("record {} emits the key {}, but reduce_to_index was told of keys in [0, {})", record, key, keys));
}

}  // namespace yoke
