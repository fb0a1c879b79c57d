#pragma once

// Saving what failed, for yoke::replay_launch. Both functions return words to add to the error, which name the file,
// and do nothing if the device has no folder for dumps.

#include "device/opencl_call.hpp"

namespace yoke {

class OpenClDevice;

std::string dump_build(const OpenClDevice& device, const DeviceProgram& program);
/// The calls are of one program. Buffers are saved from their copies on the host, since the device may be lost.
std::string dump_launch(const OpenClDevice& device, std::span<const Call> calls);

}  // namespace yoke
