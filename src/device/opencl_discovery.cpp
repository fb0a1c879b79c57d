#include "device/opencl_discovery.hpp"

#include <fmt/format.h>
#include <tbb/info.h>

#include <filesystem>

#include "device/device.hpp"

namespace yoke {
namespace {

std::string limits_of(const cl::Device& device) {
  return fmt::format("{}, buffers to {} MiB, {} KiB of local memory, groups to {} items",
                     device.getInfo<CL_DEVICE_VERSION>(), device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() >> 20,
                     device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() >> 10, device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
}

FoundDevice describe(const cl::Platform& platform, cl::Device device, const std::vector<FoundDevice>& earlier) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const std::string kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                           : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                              : "accelerator";
  const auto number = std::ranges::count(earlier, kind, [](const FoundDevice& found) { return found.info.kind; });
  const DeviceInfo info{kind + std::to_string(number),
                        kind,
                        device.getInfo<CL_DEVICE_NAME>(),
                        platform.getInfo<CL_PLATFORM_NAME>() + ' ' + device.getInfo<CL_DRIVER_VERSION>(),
                        static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
                        static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
                        device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos,
                        limits_of(device)};
  const auto largest = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  const auto width = static_cast<int>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>());
  const bool divides_exactly =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return {std::move(device), info, largest, width < 4 ? 1 : std::min(width, 16),
          divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w"};
}

template <class Ask>
void or_hint(Discovery& found, const Ask& ask) {
  try {
    ask();
  } catch (const cl::Error& error) {
    found.hints.push_back(
        error.err() == CL_PLATFORM_NOT_FOUND_KHR
            ? "no OpenCL driver is installed, or none loads: for the CPU, install PoCL (pocl-opencl-icd)"
            : fmt::format("an OpenCL driver failed in {} with error {}", error.what(), error.err()));
  }
}

void add_devices(const cl::Platform& platform, Discovery& found) {
  std::vector<cl::Device> devices;
  platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  for (cl::Device& device : devices) {
    or_hint(found, [&] { found.devices.push_back(describe(platform, std::move(device), found.devices)); });
  }
  if (devices.empty()) {
    found.hints.push_back(platform.getInfo<CL_PLATFORM_NAME>() +
                          " shows no device; PoCL does that when it cannot write to its cache: set POCL_CACHE_DIR");
  }
}

}  // namespace

Discovery discover_devices() {
  Discovery found;
  std::vector<cl::Platform> platforms;
  or_hint(found, [&] { cl::Platform::get(&platforms); });
  for (const cl::Platform& platform : platforms) or_hint(found, [&] { add_devices(platform, found); });

  std::error_code ignored;
  const bool has_gpu = std::ranges::any_of(found.devices, [](const auto& one) { return one.info.kind == "gpu"; });
  if (!has_gpu && std::filesystem::exists("/dev/nvidiactl", ignored)) {
    found.hints.emplace_back(
        "an NVIDIA driver is loaded, but not registered with OpenCL: set OCL_ICD_VENDORS=libnvidia-opencl.so.1");
  }
  return found;
}

// The handles outlive main, as drivers unload in any order.
const Discovery& discovered_devices() {
  static const auto* const found = new Discovery(discover_devices());
  return *found;
}

DeviceList list_devices() {
  DeviceList list{{host_info(tbb::info::default_concurrency())}, discovered_devices().hints};
  for (const FoundDevice& found : discovered_devices().devices) list.devices.push_back(found.info);
  return list;
}

}  // namespace yoke
