#include "device/ceilings.hpp"

#include <thread>

#include "device/device.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"

namespace yoke::test {
namespace {

TEST_CASE("the peak rate repeats short work until its fixed cost is hidden", "[ceilings]") {
  const double rate = peak_rate([&](int repeats) {
    std::this_thread::sleep_for(std::chrono::microseconds(100 + 10 * repeats));
    return repeats;
  });
  CHECK(rate <= 100'000);
  CHECK(rate > 10'000);
}

TEST_CASE("ceilings are measured once for each device and thread count", "[ceilings]") {
  const std::string kind = GENERATE(std::string("host"), device_kind());
  const TempDir cache;
  const std::vector<DeviceInfo> devices = list_devices().devices;
  const auto device = std::ranges::find(devices, kind, &DeviceInfo::kind);
  REQUIRE(device != devices.end());
  EngineOptions options{.threads = 1, .cache_dir = cache.path()};

  const Ceilings first = measure_ceilings(*device, options);
  CAPTURE(kind, first.operations, first.double_operations, first.memory_bytes, first.cache_bytes);
  CHECK(first.measured);
  // A loop that the compiler had dropped would be far faster than any core.
  const double cores = kind == "gpu" ? device->compute_units : 1;
  for (const double rate : {first.operations, first.double_operations, first.memory_bytes, first.cache_bytes}) {
    CHECK(rate > 1e8);
    CHECK(rate < 2e12 * cores);
  }
  CHECK(first.cache_bytes > first.memory_bytes);
  CHECK(first.operations > first.double_operations);
  CHECK((first.link_bytes > 0) == (kind == "gpu"));
  CHECK(measure_ceilings(*device, options).operations == first.operations);

  options.copy_buffers = true;
  CHECK((measure_ceilings(*device, options).link_bytes > 0) == (kind != "host"));
  CHECK(!load_ceilings(DiskCache(cache.path(), "ceilings"), ceilings_key(host_info(2), 2)));
}

TEST_CASE("a device guesses its ceilings until they are stored", "[ceilings]") {
  const TempDir cache;
  const auto devices = opencl_devices({.threads = 1, .cache_dir = cache.path()});
  REQUIRE(!devices.empty());
  const Ceilings guessed = devices.front()->ceilings(false);
  CHECK(!guessed.measured);
  CHECK(guessed.operations > 0);
  CHECK(std::filesystem::is_empty(cache.path()));

  const Ceilings measured = devices.front()->ceilings(true);
  CHECK(devices.front()->ceilings(false).memory_bytes == measured.memory_bytes);
  CHECK_THROWS_AS(measure_ceilings({"gpu99", "gpu", "absent"}), DeviceError);
}

}  // namespace
}  // namespace yoke::test
