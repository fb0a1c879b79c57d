#include "support/backends.hpp"

#include <fmt/core.h>

namespace yoke::test {

Backend host() { return {"host", {.device = "host"}}; }

Backend cpu_shape(int lanes, int packets, int jam) {
  return {fmt::format("CPU shape (lanes {}, packets {}, jam {})", lanes, packets, jam),
          {.device = "cpu", .kernel = {KernelShape::Cpu, lanes, packets, jam}}};
}

Backend gpu_shape() { return {"GPU shape", {.device = "cpu", .copy_buffers = true, .kernel = {KernelShape::Gpu}}}; }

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
  REQUIRE(records_on(engine, backend.options.device == "host" ? "cpu" : "host") == 0);
}

}  // namespace yoke::test
