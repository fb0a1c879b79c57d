#pragma once

// A stand-in for a GPU inside the real runtime: it maps with the functor's native code, as slowly as it is told to.

#include <thread>

#include "runtime/runtime.hpp"
#include "support/files.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

struct Script {
  std::string kind = "gpu";
  /// Called before each launch with its number, counted over all engines; gives the seconds that it should take.
  std::function<double(int launch, const Split&, const KernelTuning&)> seconds = [](auto&&...) { return 0.0; };
  std::vector<KernelTuning> tunings = {};

  std::atomic<int> driver_loads = 0;
  std::atomic<int> compilations = 0;
  std::atomic<int> launches = 0;
  std::atomic<int> recalls = 0;
  /// The kernel cache.
  std::set<KernelTuning> compiled = {};
};

/// Lets the mock map at no cost in time.
inline thread_local bool is_on_mock = false;

class MockKernel final : public BuiltKernel {
 public:
  MockKernel(Script& script, KernelTuning tuning) : script_(script), tuning_(tuning) {}

  const std::string& source() const override { return script_.kind; }
  KernelTuning tuning() const override { return tuning_; }
  std::vector<KernelTuning> neighbours() const override {
    std::vector<KernelTuning> others = script_.tunings;
    std::erase(others, tuning_);
    return others;
  }
  std::unique_ptr<Mapper> bind(const Stage& stage, const ir::SharedBuffers& /*shared*/) const override {
    return std::make_unique<Bound>(*this, stage);
  }

 private:
  struct Bound final : Mapper {
    Bound(const MockKernel& own, const Stage& mapped) : kernel(own), stage(mapped) {}

    Outcome map(Split& split) override {
      const double seconds = kernel.script_.seconds(kernel.script_.launches++, split, kernel.tuning_);
      for (const Stopwatch watch; watch.seconds() < seconds;) {
        if (split.is_recalled && split.is_recalled()) {
          ++kernel.script_.recalls;
          return {.recalled = true};
        }
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
      is_on_mock = true;
      split.compute_units = 1;
      return {.recalled = !map_on_host(stage, split)};
    }

    const MockKernel& kernel;
    const Stage& stage;
  };

  Script& script_;
  KernelTuning tuning_;
};

class MockDevice final : public Device {
 public:
  explicit MockDevice(Script& script) : script_(script), info_{script.kind + "0", script.kind, "mock", "", 1} {}

  const DeviceInfo& info() const override { return info_; }
  int slots() const override { return 1; }
  int width() const override { return 1; }
  bool holds(const Stage& /*stage*/, const Split& /*split*/) override { return true; }
  Ceilings ceilings(bool /*may_measure*/) override { return {1e12, 1e12, 1e12, 1e12, 1e12}; }
  std::shared_ptr<const BuiltKernel> build(const ir::Program& /*program*/, const KernelTuning& tuning,
                                           bool cached_only) override {
    const std::lock_guard lock(mutex_);
    if (cached_only && !script_.compiled.contains(tuning)) return nullptr;
    if (script_.compiled.insert(tuning).second) ++script_.compilations;
    return std::make_shared<MockKernel>(script_, tuning);
  }

 private:
  Script& script_;
  DeviceInfo info_;
  std::mutex mutex_;
};

/// One run of a program on a machine with the scripted device.
class MockRun {
 public:
  MockRun(Script& script, EngineOptions options) {
    options.profile = EngineOptions::Profiling::Timeline;
    runtime_ = std::make_shared<Runtime>(options, [&script](const EngineOptions&) {
      ++script.driver_loads;
      std::vector<std::unique_ptr<Device>> devices;
      devices.push_back(std::make_unique<MockDevice>(script));
      return devices;
    });
  }

  /// Whether a job came out right that takes the host's threads about `seconds`, all told.
  bool job(double seconds) {
    constexpr std::int64_t records = 1 << 14;
    const auto pause = std::chrono::duration<double>(seconds * runtime_->options().threads * 64 / records);
    auto functor = [=](auto ctx, auto x, auto seen) {
      if constexpr (decltype(ctx)::on_host) {
        if (x % 64 == 0 && !is_on_mock && seconds > 0) std::this_thread::sleep_for(pause);
      }
      ++*seen;
      ctx.emit(3 * x);
    };
    const Counter seen;
    const Dataset<std::int64_t> numbers(runtime_, Engine({.device = "host"}).range(records).source());
    const std::vector<std::int64_t> tripled = numbers.map(functor, seen).to_dataset<std::int64_t>().collect();
    return seen.value() == records && std::ssize(tripled) == records &&
           std::ranges::all_of(tripled, [next = std::int64_t{0}](auto x) mutable { return x == 3 * next++; });
  }

  /// Stores records that are not in memory yet.
  void read(std::int64_t records) {
    Dataset<std::int64_t>(runtime_, Engine({.device = "host"}).range(records).source()).cache();
  }

  Runtime& runtime() { return *runtime_; }
  Profile::Job last_job() { return runtime_->recorder().profile().jobs.back(); }
  std::int64_t records_on(const std::string& id) { return last_job().uses[id].records; }

 private:
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace yoke::test
