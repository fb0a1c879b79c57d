#include "runtime/station.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"

namespace yoke {
namespace {

constexpr std::size_t most_kernels = 256;

}  // namespace

Station::Station(std::unique_ptr<Device> device, Ledger& ledger, Recorder& recorder, History& history)
    : device_(std::move(device)),
      key_(fmt::format("{} {} {}", info().id, info().name, info().driver)),
      ledger_(ledger),
      recorder_(recorder),
      history_(history),
      feeders_(device_->slots()) {}

Station::Build Station::build(const Trace& traced, const KernelTuning& tuning, bool cached_only) {
  std::unique_lock lock(mutex_);
  if (builds_.size() >= most_kernels) {
    lock.unlock();
    forget_builds();
    lock.lock();
  }
  Build earlier;
  if (const auto known = builds_.find({traced.fingerprint, tuning}); known != builds_.end()) {
    if (cached_only || !known->second.cached_only) return known->second.build;
    earlier = known->second.build;
  }
  auto work = [this, earlier, tuning, cached_only, program = traced.program] {
    if (!earlier.valid()) {
      if (auto loaded = build_now(program, tuning, true); loaded || cached_only) return loaded;
    } else if (earlier.get()) {
      return earlier.get();
    }
    return build_now(program, tuning, false);
  };
  Entry& entry = builds_[{traced.fingerprint, tuning}];
  entry = {std::async(std::launch::async, std::move(work)), cached_only};
  return entry.build;
}

std::shared_ptr<const BuiltKernel> Station::build_now(const ir::Program& program, const KernelTuning& tuning,
                                                      bool cached_only) {
  const Timed timed(recorder_, Profile::Activity::Build, -1, info().id);
  auto kernel = device_->build(program, tuning, cached_only);
  if (!kernel) return kernel;
  ledger_.add({.device = info(), .build_seconds = timed.seconds()});
  ledger_.add_kernel(kernel->source());
  history_.change<Startup>(
      0,
      [&](Startup& startup) {  // A driver's own cache can make one compilation look much quicker than the next will be.
        if (cached_only || timed.seconds() > 4 * startup.load + 0.1)
          Startup::learn(cached_only ? startup.load : startup.compile, timed.seconds());
      });
  return kernel;
}

void Station::forget_builds() {
  const std::lock_guard lock(mutex_);
  std::erase_if(builds_, [](const auto& one) { return is_ready(one.second.build); });
}

bool Station::has_begun(const Trace& traced, const KernelTuning& tuning) {
  const std::lock_guard lock(mutex_);
  return builds_.contains({traced.fingerprint, tuning});
}

std::shared_ptr<Tuner> Station::tuner(const Trace& traced) {
  const std::lock_guard lock(mutex_);
  if (tuners_.size() >= most_kernels) tuners_.erase(tuners_.begin());
  std::shared_ptr<Tuner>& tuner = tuners_[traced.fingerprint];
  if (!tuner) tuner = std::make_shared<Tuner>(history_, traced.fingerprint ^ hash_bytes(key_));
  return tuner;
}

}  // namespace yoke
