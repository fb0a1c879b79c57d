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

void Engine::parallel_for(std::int64_t count, std::int64_t run,
                          const std::function<void(std::int64_t, std::int64_t)>& body) const {
  if (run < 1) throw UsageError("parallel_for needs runs of at least one");
  if (count <= 0) return;
  if (count <= run) return body(0, count);
  runtime_->arenas().execute([&] {
    tbb::parallel_for(std::int64_t{0}, count, run,
                      [&](std::int64_t begin) { body(begin, begin + std::min(run, count - begin)); });
  });
}

int Engine::threads() const { return runtime_->options().threads; }
std::int64_t Engine::memory() const { return runtime_->budget().bytes(); }

Statistics Engine::statistics() const {
  Statistics statistics = runtime_->ledger().statistics();
  statistics.spilled_bytes = runtime_->budget().spilled_bytes;
  return statistics;
}
Profile Engine::profile() const {
  Profile profile = runtime_->recorder().profile();
  if (!runtime_->recorder().is_on()) return profile;
  profile.devices = {host_info(threads())};
  if (runtime_->has_drivers()) {
    for (const Station* station : runtime_->stations(false)) profile.devices.push_back(station->info());
  }
  std::ranges::copy(statistics().notices, std::back_inserter(profile.notices));
  return profile;
}

std::stop_token& detail::stop_token_of_thread() {
  thread_local std::stop_token token;
  return token;
}
std::vector<std::string> Engine::kernels() const { return runtime_->ledger().kernels(); }

void detail::key_out_of_range(std::int64_t record, std::int64_t key, std::int64_t keys) {
  throw InputError(
      fmt::format("record {} emits the key {}, but the job was told of keys in [0, {})", record, key, keys));
}

}  // namespace yoke
