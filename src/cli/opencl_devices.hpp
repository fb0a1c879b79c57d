#pragma once

#include "cli/flags.hpp"
#include "yoke/devices.hpp"

namespace yoke::cli {

/// The --device of a command that works on each OpenCL device in turn.
Flag opencl_devices_flag();

/// The devices that it names. Throws DeviceError if one is absent, or there are none.
std::vector<DeviceInfo> opencl_devices_of(const Flags& flags);

}  // namespace yoke::cli
