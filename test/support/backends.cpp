#include "support/backends.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace yoke::test {
namespace {

EngineOptions on_device(KernelTuning kernel) {
  EngineOptions options{.device = device_kind(), .copy_buffers = kernel.shape == KernelShape::Gpu, .kernel = kernel};
  if (list_devices().devices.back().name.starts_with("Oclgrind")) {
    // It aborts if two launches overlap, and has no vector width of its own.
    options.split_records = std::int64_t{1} << 30;
    if (kernel.lanes == 0) options.kernel.lanes = 8;
  }
  return options;
}

}  // namespace

std::string device_kind() {
  const char* kind = std::getenv("YOKE_TEST_DEVICE");
  return kind != nullptr ? kind : "cpu";
}

Backend host() { return {"host", {.device = "host"}}; }

Backend cpu_shape(int lanes, int packets, int jam) {
  return {fmt::format("CPU shape (lanes {}, packets {}, jam {})", lanes, packets, jam),
          on_device({KernelShape::Cpu, lanes, packets, jam})};
}

Backend gpu_shape() { return {"GPU shape", on_device({KernelShape::Gpu})}; }

std::vector<Backend> kernel_backends() { return {cpu_shape(), gpu_shape()}; }

std::vector<Backend> backends() { return {host(), cpu_shape(), gpu_shape()}; }

std::int64_t records_on(const Engine& engine, const std::string& kind) {
  std::int64_t records = 0;
  for (const DeviceUse& use : engine.statistics().devices) records += use.device.kind == kind ? use.records : 0;
  return records;
}

std::string notices(const Engine& engine) {
  std::string lines;
  for (const std::string& notice : engine.statistics().notices) lines += notice + '\n';
  return lines;
}

void require_ran_on(const Backend& backend, const Engine& engine) {
  CAPTURE(backend);
  REQUIRE(notices(engine) == "");
  REQUIRE(records_on(engine, backend.options.device) > 0);
  REQUIRE(records_on(engine, backend.options.device == "host" ? device_kind() : "host") == 0);
}

}  // namespace yoke::test
