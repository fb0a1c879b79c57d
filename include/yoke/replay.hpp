#pragma once

#include <string>

#include "yoke/devices.hpp"

namespace yoke {

struct Replay {
  DeviceInfo device;
  /// The device that it was saved on.
  std::string saved_on;
  /// 0 if a build was saved.
  int kernels = 0;
  double build_seconds = 0;
  /// Without the uploads. Some drivers compile part of a kernel only now.
  double run_seconds = 0;
  /// Empty if it ran to its end.
  std::string error = {};
};

/// Builds and runs, alone, a launch that was saved in EngineOptions::dump_dir. `device` is an id or a kind from
/// yoke::list_devices; if empty, the id that it was saved on. A dump holds code, so replay only those that you trust.
///
/// Throws InputError if the file is damaged, and DeviceError if there is no such device.
Replay replay_launch(const std::string& path, const std::string& device = {});

}  // namespace yoke
