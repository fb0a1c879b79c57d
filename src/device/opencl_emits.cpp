#include "device/opencl_emits.hpp"

#include "base/views.hpp"
#include "device/gpu_emitter.hpp"
#include "device/regions.hpp"

namespace yoke {
namespace {

/// The host lays the regions out in its own memory, and takes each one as it is.
class CpuEmitter final : public Emitter {
 public:
  CpuEmitter(const OpenClKernel& kernel, const Stage& stage) : kernel_(kernel), regions_(stage) {}

  OpenClKernel::Ran map(Queue& queue, Split& piece, Launch launch,
                        const std::vector<Queue::Download>& outputs) override {
    double seconds = 0;
    auto run = [&](std::span<detail::Region> regions, std::span<std::byte> memory) {
      const std::vector at_launch(regions.begin(), regions.end());
      Launch emitting = launch;
      emitting.count = std::ssize(regions);
      emitting.buffers[Buffer::emitted] = {.memory = queue.output(memory), .origin = address_of(memory.data())};
      emitting.tables = queue.copy_of(std::as_bytes(std::span(at_launch)));
      std::vector<Queue::Download> downloads = outputs;
      downloads.push_back({emitting.tables, std::as_writable_bytes(regions)});
      downloads.push_back({emitting.buffers[Buffer::emitted].memory, memory});
      const OpenClKernel::Ran ran = kernel_.run(queue, emitting, std::move(downloads));
      seconds += ran.seconds;
      return !ran.faulted;
    };
    const bool is_sound = regions_.map(piece, run);
    return {!is_sound, seconds};
  }

 private:
  const OpenClKernel& kernel_;
  RegionLauncher regions_;
};

}  // namespace

std::unique_ptr<Emitter> make_emitter(const OpenClKernel& kernel, const Stage& stage) {
  if (kernel.has_gpu_shape()) return make_gpu_emitter(kernel, stage);
  return std::make_unique<CpuEmitter>(kernel, stage);
}

Call emit_call(const OpenClKernel& kernel, const Launch& launch, const DeviceBuffer& control) {
  const std::int64_t items = power_of_two_below(kernel.tuning().group);
  const std::int64_t groups = std::clamp<std::int64_t>(divide_up(launch.count, items * launch.per_item), 1,
                                                       kernel.device().groups(launch.compute_units));
  Call call{kernel.program(), launch.kernel, groups * items, items, launch.frame, launch.can_replay};
  call.arguments.insert(call.arguments.begin(), {cl_long{launch.first}, cl_long{launch.count}, launch.tables,
                                                 static_cast<cl_int>(launch.keys), control});
  return call;
}

}  // namespace yoke
