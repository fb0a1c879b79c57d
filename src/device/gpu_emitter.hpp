#pragma once

#include "device/opencl_emits.hpp"

namespace yoke {

/// The regions stay on the device, and a piece gives one Records of exactly its size.
std::unique_ptr<Emitter> make_gpu_emitter(const OpenClKernel& kernel, const Stage& stage);

/// A launch on nothing for each of the program's kernels.
std::vector<Launch> idle_gpu_emit_launches(const ir::Program& program);

}  // namespace yoke
