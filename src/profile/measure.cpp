#include <fmt/core.h>

#include "device/ceilings.hpp"
#include "runtime/runtime.hpp"
#include "yoke/profile.hpp"

namespace yoke {

Ceilings measure_ceilings(const DeviceInfo& device, const EngineOptions& options) {
  const EngineOptions settled = Runtime({.device = "host",
                                         .threads = options.threads,
                                         .cache_dir = options.cache_dir,
                                         .copy_buffers = options.copy_buffers})
                                    .options();
  if (device.kind == "host") return host_ceilings(settled);
  for (const auto& found : opencl_devices(settled)) {
    if (found->info().id == device.id) return found->ceilings(true);
  }
  throw DeviceError(fmt::format("there is no OpenCL device \"{}\" to measure", device.id));
}

}  // namespace yoke
