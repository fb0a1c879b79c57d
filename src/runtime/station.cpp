#include "runtime/station.hpp"

#include "yoke/stopwatch.hpp"

namespace yoke {

Station::~Station() {
  for (std::size_t i = 0; i < feeders_.size(); ++i) tasks_.push(nullptr);
}

Station::Build Station::build(const Trace& traced, bool cached_only) {
  constexpr std::size_t most_kernels = 256;
  const std::lock_guard lock(mutex_);
  Build earlier;
  if (const auto known = builds_.find(traced.fingerprint); known != builds_.end()) {
    if (cached_only || !known->second.cached_only) return known->second.build;
    earlier = known->second.build;
  }
  if (builds_.size() >= most_kernels)
    std::erase_if(builds_, [](const auto& one) { return is_ready(one.second.build); });

  auto work = [this, earlier, cached_only, program = traced.program] {
    if (earlier.valid() && earlier.get()) return earlier.get();
    const Stopwatch watch;
    auto kernel = device_->build(program, {}, cached_only);
    if (kernel) {
      ledger_.add({.device = device_->info(), .build_seconds = watch.seconds()});
      ledger_.add_kernel(kernel->source());
    }
    return kernel;
  };
  return (builds_[traced.fingerprint] = {std::async(std::launch::async, std::move(work)), cached_only}).build;
}

void Station::submit(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  while (std::ssize(feeders_) < device_->slots()) {
    feeders_.emplace_back([this] {
      for (std::function<void()> next; tasks_.pop(next), next; next = nullptr) next();
    });
  }
  tasks_.push(std::move(task));
}

}  // namespace yoke
