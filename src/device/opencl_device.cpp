#include <fmt/format.h>

#include <thread>

#include "device/opencl.hpp"
#include "device/opencl_dump.hpp"
#include "device/opencl_kernel.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

/// How long an engine that ends waits for kernels that were given up.
constexpr double grace_seconds = 0.1;

KernelTuning overruled(KernelTuning tuning, const KernelTuning& fixed) {
  tuning.shape = fixed.shape;
  for (int KernelTuning::*choice :
       {&KernelTuning::lanes, &KernelTuning::packets, &KernelTuning::jam, &KernelTuning::group}) {
    if (fixed.*choice != 0) tuning.*choice = fixed.*choice;
  }
  return tuning;
}

}  // namespace

std::vector<std::unique_ptr<Device>> opencl_devices(const EngineOptions& options) {
  std::vector<std::unique_ptr<Device>> devices;
  for (const FoundDevice& found : discovered_devices().devices) {
    devices.push_back(std::make_unique<OpenClDevice>(found, options));
  }
  return devices;
}

OpenClDevice::OpenClDevice(const FoundDevice& found, const EngineOptions& options)
    : found_(found),
      info_(found.info),
      fixed_(options.kernel),
      threads_(options.threads),
      shares_memory_(info_.kind == "cpu" && !options.copy_buffers),
      dump_dir_(options.dump_dir),
      binaries_(options.cache_dir, "kernels"),
      state_(std::make_unique<State>(
          options.device_memory > 0 ? std::min(options.device_memory, info_.memory) : info_.memory / 4 * 3,
          found.largest_buffer)) {
  if (fixed_.shape == KernelShape::OfDevice) fixed_.shape = info_.kind == "cpu" ? KernelShape::Cpu : KernelShape::Gpu;
  if (options.hide_double) {
    info_.has_double = false;
    info_.driver += " without fp64";  // so that its speeds are remembered apart
  }
}

OpenClDevice::~OpenClDevice() {
  for (const Stopwatch watch; !drop_spent_queues(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (watch.seconds() < grace_seconds) continue;
    // Freeing any handle may wait for the kernel that hangs, so they all stay until the process ends.
    static std::atomic<State*> left_behind;
    left_behind = state_.release();
    return;
  }
}

// Several splits hide the gaps between launches, but would let a CPU driver use more cores than it was granted.
int OpenClDevice::slots() const {
  if (info_.kind == "cpu" && threads_ < info_.compute_units) return 1;
  return shares_memory_ ? threads_ + 1 : 3;
}

std::int64_t OpenClDevice::groups(int compute_units) const {
  const int units = compute_units > 0 ? std::min(compute_units, info_.compute_units) : info_.compute_units;
  return info_.kind == "cpu" ? std::min(threads_, units) : 8 * units;
}

bool OpenClDevice::holds(const Stage& stage, const Split& split) {
  const Frame& frame = split.whole != nullptr ? split.whole->frame : split.frame;
  return shares_memory_ || std::ranges::all_of(stage.ports, [&](const Port& port) {
           return !port.source || (port.source->cached() && resident().find(port.source, frame));
         });
}

void OpenClDevice::fail(const cl::Error& error, const std::string& more) const {
  throw DeviceError(fmt::format("{} ({}) failed in {} with OpenCL error {}{}", info_.id, info_.name, error.what(),
                                error.err(), more));
}

void OpenClDevice::fail(const NoRoom& lack, std::string_view what) const {
  const bool is_too_large = lack.bytes > found_.largest_buffer;
  throw DeviceError(fmt::format(
      "{} ({}) has no room for {}: a buffer of {} bytes {} {} bytes; {}use another device", info_.id, info_.name, what,
      lack.bytes,
      is_too_large ? "is beyond the largest that it allows," : "does not fit with the others in its limit of",
      is_too_large ? found_.largest_buffer : state_->pool.limit(), is_too_large ? "" : "raise device_memory or "));
}

bool OpenClDevice::try_in_room(const std::function<void()>& work) {
  const std::shared_lock beside_others(room_);
  try {
    work();
    return true;
  } catch (const NoRoom&) {
    return false;
  }
}

bool OpenClDevice::in_all_room(std::string_view what, const std::function<void()>& work) {
  const std::unique_lock alone(room_);
  for (bool dropped = false;; dropped = true) {
    try {
      state_->pool.trim();
      work();
      return dropped;
    } catch (const NoRoom& lack) {
      if (dropped) fail(lack, what);
      resident().clear();
    }
  }
}

const cl::Context& OpenClDevice::context() {
  const std::lock_guard lock(mutex_);
  if (state_->context() == nullptr) state_->context = cl::Context(handle());
  return state_->context;
}

bool OpenClDevice::drop_spent_queues() {
  const std::lock_guard lock(mutex_);
  std::erase_if(state_->spent_queues, [](const auto& queue) { return !queue->is_busy(); });
  return state_->spent_queues.empty();
}

std::shared_ptr<Queue> OpenClDevice::borrow_queue() {
  drop_spent_queues();
  std::unique_ptr<Queue> queue;
  if (const std::lock_guard lock(mutex_); !state_->idle_queues.empty()) {
    queue = std::move(state_->idle_queues.back());
    state_->idle_queues.pop_back();
  }
  if (!queue) queue = std::make_unique<Queue>(*this);
  return {queue.release(), [this](Queue* returned) {
            auto& queues = returned->settle() ? state_->idle_queues : state_->spent_queues;
            const std::lock_guard lock(mutex_);
            queues.emplace_back(returned);
          }};
}

std::string OpenClDevice::key_of(const std::string& source) const {
  return fmt::format("{}\n{}\n{}\n{}", info_.name, info_.driver, build_options(), source);
}

void OpenClDevice::store(const DeviceProgram& program) const {
  const std::vector<unsigned char> binary = program.handle.getInfo<CL_PROGRAM_BINARIES>().front();
  binaries_.store(key_of(program.source), {reinterpret_cast<const char*>(binary.data()), binary.size()});
}

std::shared_ptr<const DeviceProgram> OpenClDevice::load(const std::string& source) {
  const auto binary = binaries_.load(key_of(source));
  if (!binary) return nullptr;
  const cl::Context& own = context();
  try {
    cl::Program program(own, {handle()}, cl::Program::Binaries{{binary->begin(), binary->end()}});
    program.build(build_options().c_str());
    return std::make_shared<DeviceProgram>(DeviceProgram{std::move(program), source, build_options()});
  } catch (const cl::Error&) {
    return nullptr;  // a driver may change without a new version number
  }
}

std::shared_ptr<const DeviceProgram> OpenClDevice::compile(const std::string& source, const std::string& options) {
  auto program = std::make_shared<DeviceProgram>(DeviceProgram{cl::Program(context(), source), source, options});
  try {
    program->handle.build(options.c_str());
  } catch (const cl::BuildError& error) {
    const std::string log = error.getBuildLog().empty() ? "" : ":\n" + error.getBuildLog().front().second;
    fail(error, dump_build(*this, *program) + log);
  }
  return program;
}

std::int64_t OpenClDevice::largest_group(const DeviceProgram& program, const char* kernel) const {
  return power_of_two_below(static_cast<std::int64_t>(
      cl::Kernel(program.handle, kernel).getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(handle())));
}

// Two threads may both build them. A lock would make one that asks only for the cache wait for the compiler.
const BuildingBlocks* OpenClDevice::build_blocks(bool cached_only) {
  if (const std::lock_guard lock(mutex_); state_->blocks) return &blocks();
  const auto loaded = load(BuildingBlocks::source());
  if (!loaded && cached_only) return nullptr;
  const auto program = loaded ? loaded : compile(BuildingBlocks::source(), build_options());
  const BuildingBlocks built(*this, program);
  if (!loaded) {
    auto warm_up = [&] { built.warm_up(*borrow_queue()); };
    if (!try_in_room(warm_up)) in_all_room("a launch", warm_up);
    store(*program);
  }
  const std::lock_guard lock(mutex_);
  if (!state_->blocks) state_->blocks.emplace(built);
  return &blocks();
}

std::shared_ptr<const BuiltKernel> OpenClDevice::build(const ir::Program& program, const KernelTuning& tuning,
                                                       bool cached_only) {
  const Kernel kernel = write_kernel(program, overruled(tuning, fixed_), vector_width(), info_.has_double);
  return guarded([&]() -> std::shared_ptr<const BuiltKernel> {
    if (fixed_.shape == KernelShape::Gpu && build_blocks(cached_only) == nullptr) return nullptr;
    if (auto loaded = load(kernel.source)) return std::make_shared<OpenClKernel>(*this, program, kernel, loaded);
    if (cached_only) return nullptr;

    const auto compiled = compile(kernel.source, build_options());
    auto ready = std::make_shared<OpenClKernel>(*this, program, kernel, compiled);
    store(*compiled);
    return ready;
  });
}

}  // namespace yoke
