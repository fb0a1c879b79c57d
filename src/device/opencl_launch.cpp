// Running one split on an OpenCL device.

#include "base/views.hpp"
#include "device/opencl.hpp"
#include "device/regions.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

using Part = Kernel::Argument::Part;

/// As kernels/prelude.cl declares it.
struct Control {
  cl_int next_block = 0;
  cl_int faulted = 0;
};

/// What a kernel argument may ask of one buffer.
struct Bound {
  cl::Buffer memory = {};
  cl_int rows = 0;
  cl_long origin = 0;
};

/// For a stage that emits records, `frame.count` counts the regions, and `tables` holds them.
struct Launch {
  Frame frame = {};
  std::int64_t block_records = 1;
  std::int64_t keys = 0;
  std::int64_t table_bytes = 0;
  cl::Buffer tables = {};
  /// By buffer number. Those beyond its end are null.
  std::vector<Bound> buffers = {};
};

class OpenClKernel final : public BuiltKernel {
 public:
  OpenClKernel(OpenClDevice& device, Kernel kernel, cl::Program program)
      : device_(device), kernel_(std::move(kernel)), program_(std::move(program)) {
    const cl::Device own = program_.getInfo<CL_PROGRAM_DEVICES>().front();
    const auto allowed = cl::Kernel(program_, "yoke_map").getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(own);
    // A CPU driver keeps every item's arrays on one thread's stack.
    const std::int64_t fitting = (1 << 20) / std::max<std::int64_t>(kernel_.private_bytes, 1);
    most_items_ = std::min<std::int64_t>({128, static_cast<std::int64_t>(allowed), fitting});
    run(*device_.borrow_queue(), {});
  }

  const std::string& source() const override { return kernel_.source; }
  KernelTuning tuning() const override { return {.shape = kernel_.shape}; }
  std::vector<KernelTuning> neighbours() const override { return {}; }
  std::unique_ptr<Mapper> bind(const Stage& stage, const ir::SharedBuffers& shared) const override;

  OpenClDevice& device() const { return device_; }
  bool has_gpu_shape() const { return kernel_.shape == KernelShape::Gpu; }
  bool uses(int buffer) const {
    return std::ranges::count(kernel_.arguments, Kernel::Argument{buffer, Part::Memory}) > 0;
  }

  /// Waits for the kernel to end.
  Control run(const cl::CommandQueue& queue, const Launch& launch) const {
    constexpr std::int64_t scratch_per_group = 16 << 20;
    const bool has_scratch = has_gpu_shape() && !kernel_.emits_records;
    const std::int64_t table_bytes = std::max<std::int64_t>(launch.table_bytes, 1);
    const std::int64_t items =
        has_gpu_shape() ? power_of_two_below(std::min(most_items_, scratch_per_group / table_bytes)) : 1;
    const std::int64_t per_group = kernel_.emits_records ? items : launch.block_records;
    std::int64_t groups = std::min(divide_up(launch.frame.count, per_group), device_.groups());
    if (has_scratch) groups = std::min(groups, device_.largest_buffer() / 4 / (items * table_bytes));
    groups = std::max<std::int64_t>(groups, 1);

    Control control;
    const cl::Buffer flags(device_.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof control, &control);
    const cl::Buffer scratch =
        has_scratch ? cl::Buffer(device_.context(), CL_MEM_READ_WRITE, groups * items * table_bytes) : cl::Buffer();
    cl::Kernel call(program_, "yoke_map");
    cl_uint position = 0;
    auto pass = [&](const auto&... values) { (call.setArg(position++, values), ...); };
    pass(cl_long{launch.frame.first}, cl_long{launch.frame.count});
    if (kernel_.emits_records) pass(launch.tables);
    if (!kernel_.emits_records) pass(cl_long{launch.block_records}, launch.tables, cl_long{launch.table_bytes});
    pass(static_cast<cl_int>(launch.keys), flags);
    if (has_scratch) pass(scratch);
    for (const auto& [buffer, part] : kernel_.arguments) {
      const Bound bound = buffer < std::ssize(launch.buffers) ? launch.buffers[buffer] : Bound{};
      if (part == Part::Memory) pass(bound.memory);
      if (part == Part::Rows) pass(bound.rows);
      if (part == Part::Origin) pass(bound.origin);
    }
    cl::Event done;
    queue.enqueueNDRangeKernel(call, cl::NullRange, cl::NDRange(groups * items), cl::NDRange(items), nullptr, &done);
    queue.enqueueReadBuffer(flags, CL_TRUE, 0, sizeof control, &control);
    done.wait();  // throws if the kernel failed
    return control;
  }

 private:
  OpenClDevice& device_;
  Kernel kernel_;
  cl::Program program_;
  std::int64_t most_items_;
};

class OpenClMapper final : public Mapper {
 public:
  OpenClMapper(const OpenClKernel& kernel, const Stage& stage, const ir::SharedBuffers& shared)
      : kernel_(kernel), device_(kernel.device()), stage_(stage), buffers_(shared.first_buffer), regions_(stage) {
    const auto queue = device_.borrow_queue();
    for (const auto& entry : shared.entries) {
      const bool used = kernel.uses(static_cast<int>(buffers_.size()));
      buffers_.push_back({used ? device_.upload(*queue, entry.bytes) : cl::Buffer(), static_cast<cl_int>(entry.rows)});
    }
  }

  Outcome map(Split& split) override {
    return device_.guarded([&] { return launch(split); });
  }

 private:
  Outcome launch(Split& split) {
    std::vector<DeviceRecords> inputs;
    std::vector<std::pair<cl::Buffer, std::span<std::byte>>> outputs;
    auto add_output = [&](std::byte* host, std::int64_t bytes) {
      const std::span memory(host, bytes);
      return outputs.emplace_back(device_.mirror(memory, CL_MEM_READ_WRITE), memory).first;
    };
    const auto queue = device_.borrow_queue();
    const Stopwatch watch;
    Launch launch{split.frame,
                  split.block_records,
                  stage_.keys,
                  stage_.table_bytes(),
                  add_output(split.tables.get(), split.blocks() * stage_.table_bytes()),
                  buffers_};
    for (int port = 0; port < std::ssize(stage_.ports); ++port) {
      const int buffer = Buffer::of_port(port);
      if (!kernel_.uses(buffer)) continue;
      if (stage_.ports[port].source) {
        const DeviceRecords& records = inputs.emplace_back(input(*queue, split, port));
        launch.buffers[buffer] = {records.rows};
        launch.buffers[buffer + 1] = {records.pool, 0, records.origin};
      } else {
        launch.buffers[buffer] = {
            add_output(split.frame.rows[port], split.frame.count * stage_.ports[port].layout.bytes)};
      }
    }

    double kernel_seconds = 0;
    auto run = [&] {
      const Stopwatch running;
      const bool succeeded = kernel_.run(*queue, launch).faulted == 0;
      kernel_seconds += running.seconds();
      return succeeded;
    };
    auto run_regions = [&](std::span<detail::Region> regions, std::span<std::byte> memory) {
      launch.frame.count = std::ssize(regions);
      launch.tables =
          cl::Buffer(device_.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, regions.size_bytes(), regions.data());
      launch.buffers[Buffer::emitted] = {device_.mirror(memory, CL_MEM_READ_WRITE), 0, address_of(memory.data())};
      const bool succeeded = run();
      download(*queue, launch.tables, std::as_writable_bytes(regions));
      download(*queue, std::exchange(launch.buffers[Buffer::emitted], {}).memory, memory);
      return succeeded;
    };
    // A GPU needs many short runs. They divide a block, so that no result depends on the splits.
    const std::int64_t run_records =
        kernel_.has_gpu_shape() ? power_of_two_below(split.block_records / 256) : split.block_records;
    const bool succeeded = stage_.emitted ? regions_.map(split, run_records, run_regions) : run();
    for (const auto& [buffer, host] : outputs) download(*queue, buffer, host);
    return {!succeeded, device_.shares_memory() ? 0 : watch.seconds() - kernel_seconds};
  }

  static void download(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::span<std::byte> host) {
    if (!host.empty()) queue.enqueueReadBuffer(buffer, CL_TRUE, 0, host.size(), host.data());
  }

  DeviceRecords input(const cl::CommandQueue& queue, const Split& split, int port) {
    const Layout& layout = stage_.ports[port].layout;
    auto upload = [&] {
      Records records = split.inputs[port];
      const bool pool_in_reach =
          device_.shares_memory() && !records.pool.empty() && std::ssize(records.pool) <= device_.largest_buffer();
      const bool packs = !layout.views.empty() && !pool_in_reach;
      if (packs) records = pack(layout, records);
      const std::span rows(records.rows.get(), split.frame.count * layout.bytes);
      return DeviceRecords{device_.upload(queue, rows),
                           layout.views.empty() ? cl::Buffer() : device_.upload(queue, records.pool),
                           reinterpret_cast<cl_long>(records.pool.data()),
                           packs || !device_.shares_memory() ? std::ssize(rows) + std::ssize(records.pool) : 0,
                           device_.shares_memory() ? records : Records{}};
    };
    const auto& source = stage_.ports[port].source;
    // A CPU device's copies of spilled records would take the memory that spilling was to save.
    const bool is_kept = split.recurs && source->cached() && (source->in_memory() || device_.info().kind != "cpu");
    return is_kept ? device_.resident().find_or_add(source, split.frame, upload) : upload();
  }

  const OpenClKernel& kernel_;
  OpenClDevice& device_;
  const Stage& stage_;
  std::vector<Bound> buffers_;
  RegionLauncher regions_;
};

std::unique_ptr<Mapper> OpenClKernel::bind(const Stage& stage, const ir::SharedBuffers& shared) const {
  return device_.guarded([&] { return std::make_unique<OpenClMapper>(*this, stage, shared); });
}

}  // namespace

std::shared_ptr<const BuiltKernel> ready_kernel(OpenClDevice& device, Kernel kernel, const cl::Program& program) {
  return std::make_shared<OpenClKernel>(device, std::move(kernel), program);
}

}  // namespace yoke
