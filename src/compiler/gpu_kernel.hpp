#pragma once

#include "compiler/compile.hpp"

namespace yoke {

/// `write_kernel` for the GPU shape, of a program that has been simplified.
Kernel write_gpu_kernel(ir::Program program, const KernelTuning& tuning, bool has_double);

}  // namespace yoke
