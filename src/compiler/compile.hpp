#pragma once

// The compiler's two steps: a stage to IR, and IR to an OpenCL C kernel in one device's shape.

#include <string>

#include "compiler/program.hpp"
#include "compiler/replay.hpp"
#include "yoke/options.hpp"

namespace yoke {

struct Trace {
  ir::Program program;
  ir::SharedBuffers shared;
};

/// Throws TraceError if the stage cannot become a kernel.
Trace trace(const Stage& stage);

/// The source of kernel `yoke_map`. Its first arguments are those of its frame in kernels/; `arguments` follow.
struct Kernel {
  struct Argument {
    int buffer;
    bool rows;  // the buffer's height as an int, in place of its memory
  };

  std::string source;
  std::vector<Argument> arguments;
  KernelShape shape;
  int lanes;  // records per step
  std::int64_t private_bytes;
  bool uses_double;
};

/// `tuning.shape` must be set; its other zeros are chosen here. `vector_width` counts the device's float lanes.
Kernel write_kernel(const ir::Program& program, const KernelTuning& tuning, int vector_width);

}  // namespace yoke
