#include "cli/opencl_devices.hpp"

#include <fmt/format.h>

#include "yoke/engine.hpp"

namespace yoke::cli {

Flag opencl_devices_flag() {
  return {"device", "LIST", "cpu, gpu, or ids from `yoke devices` (default: every OpenCL device)"};
}

std::vector<DeviceInfo> opencl_devices_of(const Flags& flags) {
  const std::vector<std::string> names = flags.list("device");
  DeviceList list = list_devices();
  auto is_named = [&](const DeviceInfo& device) {
    return std::ranges::count(names, device.id) + std::ranges::count(names, device.kind) > 0;
  };
  if (is_named(list.devices.front()) || std::ranges::count(names, "auto") > 0) {
    throw UsageError("only OpenCL devices have kernels: give cpu, gpu, or ids such as cpu0,gpu1");
  }
  // An engine says what is wrong with a name.
  if (!names.empty()) const Engine check({.device = fmt::to_string(fmt::join(names, ","))});
  std::erase_if(list.devices, [&](const DeviceInfo& device) {
    return device.kind == "host" || !(names.empty() || is_named(device));
  });
  if (list.devices.empty()) {
    list.hints.insert(list.hints.begin(), "there is no OpenCL device");
    throw DeviceError(fmt::to_string(fmt::join(list.hints, "; ")));
  }
  return list.devices;
}

}  // namespace yoke::cli
