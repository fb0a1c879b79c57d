// Finding OpenCL devices, and what each keeps between jobs.

#include <fmt/format.h>
#include <tbb/info.h>

#include <filesystem>

#include "device/opencl.hpp"

namespace yoke {
namespace {

struct Found {
  cl::Device device;
  DeviceInfo info;
};

struct Discovery {
  std::vector<Found> devices;
  std::vector<std::string> hints;
};

DeviceInfo describe(const cl::Device& device, const std::vector<Found>& earlier) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const std::string kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                           : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                              : "accelerator";
  const auto number = std::ranges::count(earlier, kind, [](const Found& found) { return found.info.kind; });
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return {kind + std::to_string(number),
          kind,
          device.getInfo<CL_DEVICE_NAME>(),
          platform.getInfo<CL_PLATFORM_NAME>() + ' ' + device.getInfo<CL_DRIVER_VERSION>(),
          static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
          static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
          device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos};
}

Discovery discover() {
  Discovery found;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    found.hints.emplace_back("no OpenCL driver is installed: for the CPU, install PoCL (pocl-opencl-icd)");
  }
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) found.devices.push_back({device, describe(device, found.devices)});
      if (devices.empty()) {
        found.hints.push_back(platform.getInfo<CL_PLATFORM_NAME>() +
                              " shows no device; PoCL does that when it cannot write to its cache: set POCL_CACHE_DIR");
      }
    } catch (const cl::Error& error) {
      found.hints.push_back(fmt::format("an OpenCL driver failed in {} with error {}", error.what(), error.err()));
    }
  }
  std::error_code ignored;
  const bool has_gpu = std::ranges::any_of(found.devices, [](const Found& one) { return one.info.kind == "gpu"; });
  if (!has_gpu && std::filesystem::exists("/dev/nvidiactl", ignored)) {
    found.hints.emplace_back(
        "an NVIDIA driver is loaded, but not registered with OpenCL: set OCL_ICD_VENDORS=libnvidia-opencl.so.1");
  }
  return found;
}

/// Drivers are not safe to load from two threads at once. The handles outlive main, as drivers unload in any order.
const Discovery& discovery() {
  static const auto* const found = new Discovery(discover());
  return *found;
}

}  // namespace

DeviceList list_devices() {
  DeviceList list{{host_info(tbb::info::default_concurrency())}, discovery().hints};
  for (const Found& found : discovery().devices) list.devices.push_back(found.info);
  return list;
}

std::vector<std::unique_ptr<Device>> opencl_devices(const EngineOptions& options) {
  std::vector<std::unique_ptr<Device>> devices;
  for (const auto& [device, info] : discovery().devices) {
    devices.push_back(std::make_unique<OpenClDevice>(device, info, options));
  }
  return devices;
}

OpenClDevice::OpenClDevice(const cl::Device& device, DeviceInfo info, const EngineOptions& options)
    : device_(device),
      info_(std::move(info)),
      tuning_(options.kernel),
      threads_(options.threads),
      shares_memory_(info_.kind == "cpu" && !options.copy_buffers),
      largest_buffer_(static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())),
      build_options_("-w"),
      binaries_(options.cache_dir, "kernels"),
      resident_(options.device_memory > 0 ? options.device_memory : info_.memory / 2) {
  if (tuning_.shape == KernelShape::OfDevice) tuning_.shape = info_.kind == "cpu" ? KernelShape::Cpu : KernelShape::Gpu;
  if ((device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    build_options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
}

// A second split hides the gap between launches, but would let a CPU driver use more cores than it was granted.
int OpenClDevice::slots() const { return info_.kind == "cpu" && threads_ < info_.compute_units ? 1 : 2; }

std::int64_t OpenClDevice::groups() const {
  return info_.kind == "cpu" ? std::min(threads_, info_.compute_units) : 8 * info_.compute_units;
}

void OpenClDevice::fail(const cl::Error& error, const std::string& log) const {
  throw DeviceError(
      fmt::format("{} ({}) failed in {} with OpenCL error {}{}", info_.id, info_.name, error.what(), error.err(), log));
}

const cl::Context& OpenClDevice::context() {
  const std::lock_guard lock(mutex_);
  if (context_() == nullptr) context_ = cl::Context(device_);
  return context_;
}

std::shared_ptr<cl::CommandQueue> OpenClDevice::borrow_queue() {
  const cl::Context& own = context();
  const std::lock_guard lock(mutex_);
  if (idle_queues_.empty()) idle_queues_.emplace_back(own, device_);
  auto queue = std::make_unique<cl::CommandQueue>(std::move(idle_queues_.back()));
  idle_queues_.pop_back();
  return {queue.release(), [this](cl::CommandQueue* released) {
            const std::unique_ptr<cl::CommandQueue> owner(released);
            if (clFinish((*released)()) != CL_SUCCESS) return;
            const std::lock_guard returning(mutex_);
            idle_queues_.push_back(std::move(*released));
          }};
}

cl::Buffer OpenClDevice::mirror(std::span<const std::byte> host, cl_mem_flags access) {
  if (!shares_memory_ || host.empty()) return {context(), access, std::max<std::size_t>(host.size(), 1)};
  return {context(), access | CL_MEM_USE_HOST_PTR, host.size(), const_cast<std::byte*>(host.data())};
}

cl::Buffer OpenClDevice::upload(const cl::CommandQueue& queue, std::span<const std::byte> host) {
  cl::Buffer buffer = mirror(host, CL_MEM_READ_ONLY);
  if (!shares_memory_ && !host.empty()) queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, host.size(), host.data());
  return buffer;
}

cl::Program OpenClDevice::load(const std::string& key) {
  const auto binary = binaries_.load(key);
  if (!binary) return {};
  try {
    cl::Program program(context(), {device_}, cl::Program::Binaries{{binary->begin(), binary->end()}});
    program.build(build_options_.c_str());
    return program;
  } catch (const cl::Error&) {
    return {};  // a driver may change without a new version number
  }
}

std::shared_ptr<const BuiltKernel> OpenClDevice::build(const ir::Program& program, const KernelTuning& /*tuning*/, bool cached_only) {
  return guarded([&]() -> std::shared_ptr<const BuiltKernel> {
    const auto width = static_cast<int>(device_.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>());
    const Kernel kernel = write_kernel(program, tuning_, width < 4 ? 1 : std::min(width, 16));
    if (kernel.uses_double && !info_.has_double) {
      throw TraceError(fmt::format("the job computes in double, which {} ({}) lacks", info_.id, info_.name));
    }
    const std::string key = fmt::format("{}\n{}\n{}\n{}", info_.name, info_.driver, build_options_, kernel.source);
    if (const cl::Program loaded = load(key); loaded() != nullptr) return ready_kernel(*this, kernel, loaded);
    if (cached_only) return nullptr;

    const cl::Program compiled(context(), kernel.source);
    compiled.build(build_options_.c_str());
    auto ready = ready_kernel(*this, kernel, compiled);
    const std::vector<unsigned char> binary = compiled.getInfo<CL_PROGRAM_BINARIES>().front();
    binaries_.store(key, {reinterpret_cast<const char*>(binary.data()), binary.size()});
    return ready;
  });
}

DeviceRecords ResidentCache::find_or_add(const std::shared_ptr<const Source>& source, const Frame& frame,
                                         const std::function<DeviceRecords()>& upload) {
  const std::pair place(frame.first, frame.count);
  std::unique_lock lock(mutex_);
  drop_expired();
  if (const auto found = sources_[source].find(place); found != sources_[source].end()) return found->second;
  lock.unlock();
  DeviceRecords records = upload();
  lock.lock();
  if (records.bytes > 0 && bytes_ + records.bytes <= limit_ && sources_[source].emplace(place, records).second) {
    bytes_ += records.bytes;
  }
  return records;
}

void ResidentCache::drop_expired() {
  std::erase_if(sources_, [&](const auto& entry) {
    if (!entry.first.expired()) return false;
    for (const auto& [place, records] : entry.second) bytes_ -= records.bytes;
    return true;
  });
}

}  // namespace yoke
