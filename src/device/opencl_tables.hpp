#pragma once

#include "device/opencl_kernel.hpp"

namespace yoke {

/// Runs the kernels of kernels/gpu_map.cl and gpu_combine.cl, and then `downloads`. With no records it launches each
/// once.
void run_gpu_tables(const OpenClKernel& kernel, Queue& queue, Launch launch, const DeviceBuffer& control,
                    std::span<const Queue::Download> downloads);

}  // namespace yoke
