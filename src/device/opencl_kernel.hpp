#pragma once

// A stage's program on a device: its tuning, and the calls that run it.

#include "device/opencl.hpp"

namespace yoke {

/// What a kernel argument may ask of one buffer.
struct Bound {
  DeviceBuffer memory = nullptr;
  cl_int rows = 0;
  cl_long origin = 0;
  cl_long offset = 0;
};

/// For a stage that emits records, `count` counts the regions, and `tables` holds them.
struct Launch {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t block_records = 1;
  std::int64_t keys = 0;
  std::int64_t table_bytes = 0;
  int compute_units = 0;
  DeviceBuffer tables = nullptr;
  /// By buffer number. Those beyond its end are null.
  std::vector<Bound> buffers = {};

  // For a stage that emits records in the GPU shape.
  const char* kernel = "yoke_map";
  /// The frame's arguments after `control`.
  std::vector<Call::Argument> frame = {};
  /// How much of `count` is work for one item.
  std::int64_t per_item = 1;
  bool can_replay = true;
};

class OpenClKernel final : public BuiltKernel {
 public:
  struct Ran {
    bool faulted;
    double seconds;
  };

  /// Launches it once on no records, since some drivers compile only then.
  OpenClKernel(OpenClDevice& device, ir::Program traced, Kernel kernel, std::shared_ptr<const DeviceProgram> program);

  const std::string& source() const override { return kernel_.source; }
  KernelTuning tuning() const override { return kernel_.tuning; }
  std::vector<KernelTuning> neighbours() const override;
  std::unique_ptr<Mapper> bind(const Stage& stage, const ir::SharedBuffers& shared) const override;

  OpenClDevice& device() const { return device_; }
  const std::shared_ptr<const DeviceProgram>& program() const { return program_; }
  bool has_gpu_shape() const { return kernel_.tuning.shape == KernelShape::Gpu; }
  const GpuPlan& gpu_plan() const { return kernel_.gpu; }
  bool uses(int buffer) const;
  /// Appends BUFFER_PARAMETERS. Only the map needs its local buffers.
  void pass_buffers(const Launch& launch, Call& call, bool with_local_memory) const;

  /// Waits for the kernel, and then for `downloads`.
  Ran run(Queue& queue, const Launch& launch, std::vector<Queue::Download> downloads) const;

 private:
  /// With the arguments of the frame, and not yet the buffers.
  Call cpu_call(const Launch& launch, const DeviceBuffer& control) const;

  OpenClDevice& device_;
  ir::Program traced_;
  Kernel kernel_;
  std::shared_ptr<const DeviceProgram> program_;
  int largest_group_ = 1;
};

}  // namespace yoke
