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
  std::uint64_t fingerprint = 0;  // of `program`
};

/// Throws TraceError if the stage cannot become a kernel. The stage must have a `trace_map`.
Trace trace(const Stage& stage);

/// Throws TraceError if the trace misses something that the stage does. No kernel may run before this has passed.
void verify(Trace& traced, const Stage& stage);

/// Whether a record emits at most once. Lanes take turns at each emit, so only then do they keep the records' order.
bool emits_once(const ir::Program& program);

/// Whether the CPU shape would take several records at a step.
bool runs_in_lanes(const ir::Program& program);

/// The source of kernel `yoke_map`. Its first arguments are those of its frame in kernels/; `arguments` follow.
struct Kernel {
  struct Argument {
    enum class Part : std::uint8_t {
      Memory,
      Rows,    // the buffer's height, as an int
      Origin,  // the host address of a pool's first byte, as a long
      Offset,  // the bytes in a buffer of records before the launch's first, as a long
    };
    int buffer;
    Part part;

    auto operator<=>(const Argument&) const = default;
  };

  std::string source;
  std::vector<Argument> arguments;
  /// With every choice settled that its shape has. Writing it again with these gives the same source.
  KernelTuning tuning;
  std::int64_t private_bytes;
  bool emulates_double;
  bool emits_records;
  GpuPlan gpu = {};
};

/// `tuning.shape` must be set; its other zeros are chosen here. `vector_width` counts the device's float lanes.
/// Without `has_double`, a program that uses double emulates it, one record at a time.
Kernel write_kernel(ir::Program program, const KernelTuning& tuning, int vector_width, bool has_double);

}  // namespace yoke
