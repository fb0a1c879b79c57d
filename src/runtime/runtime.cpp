#include "runtime/runtime.hpp"

#include <fmt/format.h>
#include <tbb/info.h>

#include <sstream>

#include "device/disk_cache.hpp"

namespace yoke {
namespace {

EngineOptions settled(EngineOptions options) {
  auto one_of = [](int value, std::initializer_list<int> allowed) { return std::ranges::count(allowed, value) > 0; };
  if (options.threads < 0 || options.split_records < 0 || options.device_memory < 0) {
    throw UsageError("the number of threads, the split size and the device memory cannot be negative");
  }
  const KernelTuning& kernel = options.kernel;
  if (!one_of(kernel.lanes, {0, 1, 4, 8, 16}) || !one_of(kernel.packets, {0, 1, 2, 4}) || kernel.jam < 0 ||
      kernel.jam > 16) {
    throw UsageError("a kernel has 1, 4, 8 or 16 lanes, 1, 2 or 4 packets, and a jam factor of at most 16");
  }
  if (kernel.group < 0 || kernel.group > 256 || (kernel.group & (kernel.group - 1)) != 0) {
    throw UsageError("a work-group has a power of two of items, and at most 256");
  }
  const int cores = tbb::info::default_concurrency();
  options.threads = options.threads == 0 ? cores : std::min(options.threads, cores);
  if (options.cache_dir.empty()) options.cache_dir = default_cache_dir();
  std::ranges::transform(options.device, options.device.begin(), [](unsigned char c) { return std::tolower(c); });
  return options;
}

/// Whatever changes the speed of every job.
std::string setting_of(const EngineOptions& options) {
  const auto& [shape, lanes, packets, jam, group] = options.kernel;
  return fmt::format("{} {} {} {} {} {} {} {}", host_info(1).name, options.threads, options.copy_buffers, int(shape),
                     lanes, packets, jam, group);
}

bool is_device_name(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return kind == "cpu" || kind == "gpu" || kind == "accelerator";
}

}  // namespace

Runtime::Runtime(EngineOptions options, FindDevices find_devices)
    : options_(settled(std::move(options))),
      find_devices_(std::move(find_devices)),
      uses_host_(automatic()),
      budget_(options_.memory, options_.spill_dir),
      arenas_(options_.threads, budget_),
      recorder_(options_.profile != EngineOptions::Profiling::Off),
      history_(options_.cache_dir, setting_of(options_)) {
  if (!automatic()) open_named_devices();
}

void Runtime::open_named_devices() {
  std::vector<std::string> names;
  std::istringstream list(options_.device + ',');
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    if (name == "host") {
      uses_host_ = true;
    } else if (is_device_name(name)) {
      names.push_back(name);
    } else {
      throw UsageError(fmt::format("\"{}\" is no device: use auto, host, cpu, gpu, or ids such as cpu0,gpu1", name));
    }
  }
  if (names.empty()) return;

  std::vector<std::unique_ptr<Device>> devices = load_drivers();
  auto matches = [](const std::string& name, const Device& one) {
    return name == one.info().id || name == one.info().kind;
  };
  for (const std::string& name : names) {
    if (std::ranges::any_of(devices, [&](const auto& device) { return matches(name, *device); })) continue;
    std::string message = fmt::format("there is no OpenCL device \"{}\"; this machine has host", name);
    for (const auto& device : devices) message += ", " + device->info().id;
    for (const std::string& hint : list_devices().hints) message += "; " + hint;
    throw DeviceError(message);
  }
  for (auto& device : devices) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return matches(name, *device); })) continue;
    stations_.emplace_back(std::move(device), ledger_, recorder_, history_);
  }
  has_drivers_ = true;
}

std::vector<std::unique_ptr<Device>> Runtime::load_drivers() {
  static std::atomic<bool> are_loaded = false;
  const Timed timed(recorder_, Profile::Activity::Build, -1);
  std::vector<std::unique_ptr<Device>> devices = find_devices_(options_);
  if (!are_loaded.exchange(true)) {
    history_.change<Startup>(0, [&](Startup& startup) { Startup::learn(startup.drivers, timed.seconds()); });
  }
  return devices;
}

std::vector<Station*> Runtime::stations(bool wait) {
  if (automatic()) {
    std::call_once(search_started_, [this] {
      has_asked_ = true;
      search_ = std::async(std::launch::async, [this] {
        for (auto& device : load_drivers()) stations_.emplace_back(std::move(device), ledger_, recorder_, history_);
        has_drivers_ = true;
      });
    });
    if (wait) std::shared_future(search_).wait();
  }
  std::vector<Station*> all;
  if (!has_drivers_) return all;
  for (Station& station : stations_) all.push_back(&station);
  return all;
}

// The first is repaid by later runs. The others take at most a quarter of this one.
bool Runtime::may_compile(double seconds_ahead) {
  const double affordable = (recorder_.now() + seconds_ahead) / 4 / history_.recall<Startup>().compile;
  int begun = compilations_;
  return begun <= affordable && compilations_.compare_exchange_strong(begun, begun + 1);
}

void Runtime::report(const Progress& progress) {
  if (!options_.on_progress) return;
  const std::lock_guard lock(progress_mutex_);
  options_.on_progress(progress);
}

}  // namespace yoke
