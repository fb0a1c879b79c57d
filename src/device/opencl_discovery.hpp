#pragma once

// Finding OpenCL devices.

#include "device/opencl_call.hpp"
#include "yoke/devices.hpp"

namespace yoke {

/// All that Yoke asks a driver about a device.
struct FoundDevice {
  cl::Device handle;
  DeviceInfo info;
  std::int64_t largest_buffer;
  /// In floats.
  int vector_width;
  std::string build_options;
};

struct Discovery {
  std::vector<FoundDevice> devices;
  /// Each driver or device that failed is left out, and named here.
  std::vector<std::string> hints;
};

/// Not thread-safe, since drivers are not safe to load from two threads at once.
Discovery discover_devices();

/// What the first call found.
const Discovery& discovered_devices();

}  // namespace yoke
