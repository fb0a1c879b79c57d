#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

struct DeviceInfo {
  std::string id;    // "host", "cpu0", "gpu1"...: what EngineOptions::device takes
  std::string kind;  // "host", "cpu", "gpu" or "accelerator"
  std::string name;
  std::string driver = {};
  int compute_units = 0;
  std::int64_t memory = 0;
  /// Without it, kernels emulate double in integers.
  bool has_double = true;
  /// An OpenCL device's version and limits, in words.
  std::string limits = {};
};

/// The most that a device does in a second.
struct Ceilings {
  double operations = 0;
  double double_operations = 0;
  double memory_bytes = 0;
  double cache_bytes = 0;
  /// Copied from the host; 0 for a device that shares the host's memory.
  double link_bytes = 0;
  /// Or else guessed from the device's description.
  bool measured = false;
};

struct DeviceList {
  /// The host, then each OpenCL device.
  std::vector<DeviceInfo> devices;
  /// Why a device that seems to be installed is missing, and the mend.
  std::vector<std::string> hints;
};

/// Loads the OpenCL drivers, if there are any.
DeviceList list_devices();

/// What one device has done for an engine.
struct DeviceUse {
  DeviceInfo device;
  std::int64_t records = 0;
  double transfer_seconds = 0;
  double build_seconds = 0;  // building kernels, or loading them from the cache
};

struct Statistics {
  std::vector<DeviceUse> devices;
  /// Whatever did not run as asked, such as a functor that fell back to the host, each said once.
  std::vector<std::string> notices;
  std::int64_t spilled_bytes = 0;
};

}  // namespace yoke
