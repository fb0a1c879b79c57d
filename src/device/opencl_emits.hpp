#pragma once

// Launching a stage that emits records.

#include "device/opencl_kernel.hpp"

namespace yoke {

/// Thread-safe.
class Emitter {
 public:
  virtual ~Emitter() = default;
  /// Fills `piece.emitted`, and downloads `outputs`. `launch` has the piece's records bound.
  virtual OpenClKernel::Ran map(Queue& queue, Split& piece, Launch launch,
                                const std::vector<Queue::Download>& outputs) = 0;
};

/// Both must outlive it.
std::unique_ptr<Emitter> make_emitter(const OpenClKernel& kernel, const Stage& stage);

/// With the arguments of the kernel's frame, and not yet its buffers.
Call emit_call(const OpenClKernel& kernel, const Launch& launch, const DeviceBuffer& control);

}  // namespace yoke
