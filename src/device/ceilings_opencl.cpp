// An OpenCL device's ceilings, measured with kernels/ceilings.cl or guessed.

#include <fmt/core.h>

#include "base/arithmetic.hpp"
#include "device/ceilings.hpp"
#include "device/opencl.hpp"
#include "kernels.hpp"

namespace yoke {
namespace {

bool is_cpu(const OpenClDevice& device) { return device.info().kind == "cpu"; }

/// A CPU fills its vector registers from one work-item; any other device has a work-item for each lane.
int float_lanes(const OpenClDevice& device) { return is_cpu(device) ? std::max(device.vector_width(), 4) : 1; }

Ceilings guess(const OpenClDevice& device, int units) {
  const double cycles = units * (is_cpu(device) ? 3e9 : 1.5e9);
  const double link = device.shares_memory() ? 0 : 10e9;
  if (is_cpu(device)) {
    const double operations = 4 * cycles * float_lanes(device);  // two multiply-adds a cycle
    return {operations, operations / 2, std::min(10e9 * units, 100e9), 32 * cycles, link};
  }
  // A compute unit has 8 to 128 lanes, and most have few for double.
  return {128 * cycles, device.info().has_double ? 4 * cycles : 0, 6 * cycles, 32 * cycles, link};
}

std::string vector_type(std::string_view element, int lanes) {
  return lanes > 1 ? fmt::format("{}{}", element, lanes) : std::string(element);
}

class Meter {
 public:
  explicit Meter(OpenClDevice& device)
      : device_(device),
        groups_(device.groups(0)),
        lanes_(float_lanes(device)),
        word_bytes_(4 * std::max(lanes_, 4)),
        out_(device.context(), CL_MEM_WRITE_ONLY, groups_ * widest_group * word_bytes_),
        queue_(device.context(), device.handle()) {
    std::string options = fmt::format("-w -DCHAINS={} -DFLOATS={} -DWORDS={}", peak_chains,
                                      vector_type("float", lanes_), vector_type("uint", word_bytes_ / 4));
    if (device.info().has_double) options += " -DDOUBLES=" + vector_type("double", double_lanes());
    program_ = device.compile(std::string(kernels::ceilings), options)->handle;
  }

  Ceilings measure() {
    // Drivers of GPUs report their first cache, not their last.
    const auto last_cache = is_cpu(device_) ? device_.handle().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>() : 128 << 20;
    const auto largest = device_.handle().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    const std::int64_t bytes = power_of_two_below(std::min(
        uncached_bytes(static_cast<std::int64_t>(last_cache), groups_), static_cast<std::int64_t>(largest / 2)));
    const cl::Buffer words(device_.context(), CL_MEM_READ_ONLY, bytes);
    queue_.enqueueFillBuffer(words, cl_uint{0x9e3779b9}, 0, bytes);

    return {.operations = multiply_add("multiply_add_floats", lanes_),
            .double_operations = device_.info().has_double ? multiply_add("multiply_add_doubles", double_lanes()) : 0,
            .memory_bytes = read(words, bytes / groups_, true),
            // A GPU's compute units share their second cache.
            .cache_bytes = read(words, is_cpu(device_) ? cached_bytes_per_core : 1 << 20, false),
            .link_bytes = device_.shares_memory() ? 0 : upload(),
            .measured = true};
  }

 private:
  static constexpr std::int64_t widest_group = 256;

  int double_lanes() const { return std::max(lanes_ / 2, 1); }

  std::int64_t group_size(const cl::Kernel& kernel) const {
    const auto most = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_.handle()));
    return is_cpu(device_) ? 1 : power_of_two_below(std::min(most, widest_group));
  }

  /// `amount` is what one group does in one repeat.
  double rate(cl::Kernel& kernel, std::int64_t amount) {
    const std::int64_t items = group_size(kernel);
    kernel.setArg(0, out_);
    return peak_rate([&](int repeats) {
      kernel.setArg(1, repeats);
      cl::Event launch;
      queue_.enqueueNDRangeKernel(kernel, cl::NullRange, groups_ * items, items, nullptr, &launch);
      launch.wait();  // unlike finishing the queue, this reports a launch that failed
      return static_cast<double>(amount * groups_) * repeats;
    });
  }

  double multiply_add(const char* name, int lanes) {
    cl::Kernel kernel(program_, name);
    kernel.setArg(2, 0.5F);
    kernel.setArg(3, 1.0F);
    return rate(kernel, 2 * peak_chains * lanes * group_size(kernel));
  }

  double read(const cl::Buffer& words, std::int64_t bytes_per_group, bool apart) {
    cl::Kernel kernel(program_, "read_words");
    const std::int64_t step = 4 * group_size(kernel);
    const auto length = static_cast<int>(bytes_per_group / word_bytes_ / step * step);
    kernel.setArg(2, words);
    kernel.setArg(3, length);
    kernel.setArg(4, apart ? length : 0);
    kernel.setArg(5, 0);
    return rate(kernel, std::int64_t{length} * word_bytes_);
  }

  /// By the way that a split's records take.
  double upload() {
    const std::vector<std::byte> bytes(std::min<std::int64_t>(16 << 20, device_.largest_buffer() / 4), std::byte{1});
    const std::shared_ptr<Queue> queue = device_.borrow_queue();
    return peak_rate([&](int repeats) {
      for (int i = 0; i < repeats; ++i) {
        queue->input({bytes});
        queue->finish();
      }
      return static_cast<double>(bytes.size()) * repeats;
    });
  }

  OpenClDevice& device_;
  std::int64_t groups_;
  int lanes_;
  int word_bytes_;
  cl::Buffer out_;
  cl::CommandQueue queue_;
  cl::Program program_;
};

}  // namespace

Ceilings OpenClDevice::ceilings(bool may_measure) {
  const int units = is_cpu(*this) ? static_cast<int>(groups(0)) : info_.compute_units;
  const std::string key = ceilings_key(info_, units) + (shares_memory_ ? "\nshared" : "\ncopied");
  if (const auto stored = load_ceilings(binaries_, key)) return *stored;
  if (!may_measure) return guess(*this, units);
  const Ceilings measured = guarded([&] { return Meter(*this).measure(); });
  store_ceilings(binaries_, key, measured);
  return measured;
}

}  // namespace yoke
