#include "device/opencl_kernel.hpp"

#include <sstream>

#include "compiler/neighbours.hpp"
#include "device/gpu_emitter.hpp"
#include "device/opencl_tables.hpp"

namespace yoke {
namespace {

using Part = Kernel::Argument::Part;

constexpr const char* kernel_name = "yoke_map";

/// As kernels/prelude.cl declares it.
struct Control {
  cl_int next_block = 0;
  cl_int faulted = 0;
};

}  // namespace

OpenClKernel::OpenClKernel(OpenClDevice& device, ir::Program traced, Kernel kernel,
                           std::shared_ptr<const DeviceProgram> program)
    : device_(device), traced_(std::move(traced)), kernel_(std::move(kernel)), program_(std::move(program)) {
  const std::vector<Launch> idle =
      has_gpu_shape() && kernel_.emits_records ? idle_gpu_emit_launches(traced_) : std::vector<Launch>(1);
  if (has_gpu_shape()) {
    // A CPU driver keeps every item's arrays on one thread's stack.
    std::int64_t fitting = (1 << 20) / std::max<std::int64_t>(kernel_.private_bytes, 1);
    std::istringstream names(program_->handle.getInfo<CL_PROGRAM_KERNEL_NAMES>());
    for (std::string name; std::getline(names, name, ';');)
      fitting = std::min(fitting, device.largest_group(*program_, name.c_str()));
    largest_group_ = static_cast<int>(power_of_two_below(fitting));
    kernel_.tuning.group = std::min(kernel_.tuning.group, largest_group_);
  }
  auto warm_up = [&] {
    for (const Launch& launch : idle) run(*device_.borrow_queue(), launch, {});
  };
  if (!device_.try_in_room(warm_up)) device_.in_all_room("a launch", warm_up);
}

std::vector<KernelTuning> OpenClKernel::neighbours() const {
  std::vector<KernelTuning> near = neighbours_of(traced_, kernel_, device_.fixed_tuning(), device_.vector_width());
  std::erase_if(near, [&](const KernelTuning& tuning) { return tuning.group > largest_group_; });
  return near;
}

bool OpenClKernel::uses(int buffer) const {
  return std::ranges::count(kernel_.arguments, Kernel::Argument{buffer, Part::Memory}) > 0;
}

Call OpenClKernel::cpu_call(const Launch& launch, const DeviceBuffer& control) const {
  const std::int64_t groups =
      std::min(divide_up(launch.count, launch.block_records), device_.groups(launch.compute_units));
  return {program_,
          kernel_name,
          std::max<std::int64_t>(groups, 1),
          1,
          {cl_long{launch.first}, cl_long{launch.count}, cl_long{launch.block_records}, launch.tables,
           cl_long{launch.table_bytes}, static_cast<cl_int>(launch.keys), control}};
}

void OpenClKernel::pass_buffers(const Launch& launch, Call& call, bool with_local_memory) const {
  auto pass = [&](const auto& value) { call.arguments.emplace_back(value); };
  for (const auto& [buffer, part] : kernel_.arguments) {
    if (const auto local = kernel_.gpu.locals.find(buffer); local != kernel_.gpu.locals.end()) {
      pass(LocalBytes{with_local_memory ? local->second.fixed + local->second.per_item * call.local_size : 8});
      continue;
    }
    const Bound bound = buffer < std::ssize(launch.buffers) ? launch.buffers[buffer] : Bound{};
    if (part == Part::Memory) pass(bound.memory);
    if (part == Part::Rows) pass(bound.rows);
    if (part == Part::Origin) pass(bound.origin);
    if (part == Part::Offset) pass(bound.offset);
  }
}

OpenClKernel::Ran OpenClKernel::run(Queue& queue, const Launch& launch, std::vector<Queue::Download> downloads) const {
  static constexpr Control at_launch;
  Control at_end;
  const DeviceBuffer control = queue.copy_of(std::as_bytes(std::span(&at_launch, 1)));
  downloads.push_back({control, std::as_writable_bytes(std::span(&at_end, 1))});
  const double before = queue.seconds_run();
  if (has_gpu_shape() && !kernel_.emits_records) {
    run_gpu_tables(*this, queue, launch, control, downloads);
  } else {
    Call call = kernel_.emits_records ? emit_call(*this, launch, control) : cpu_call(launch, control);
    pass_buffers(launch, call, false);
    queue.run(std::span(&call, 1), downloads);
  }
  return {at_end.faulted != 0, queue.seconds_run() - before};
}

}  // namespace yoke
