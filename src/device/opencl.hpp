#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <map>
#include <mutex>

#include "device/device.hpp"
#include "device/disk_cache.hpp"

namespace yoke {

/// A port's records on a device.
struct DeviceRecords {
  cl::Buffer rows;
  cl::Buffer pool = {};
  cl_long origin = 0;
  std::int64_t bytes = 0;  // that it takes beside the source
  Records host = {};       // what a shared buffer points to
};

/// The device's copies of cached datasets, up to a limit. Once it is full nothing more is added: a job that cycles
/// through more than fits would miss every time if the oldest made room. Thread-safe.
class ResidentCache {
 public:
  explicit ResidentCache(std::int64_t limit) : limit_(limit) {}

  DeviceRecords find_or_add(const std::shared_ptr<const Source>& source, const Frame& frame,
                            const std::function<DeviceRecords()>& upload);

 private:
  using Splits = std::map<std::pair<std::int64_t, std::int64_t>, DeviceRecords>;

  void drop_expired();

  std::mutex mutex_;
  std::map<std::weak_ptr<const Source>, Splits, std::owner_less<>> sources_;
  std::int64_t limit_;
  std::int64_t bytes_ = 0;
};

class OpenClDevice final : public Device {
 public:
  OpenClDevice(const cl::Device& device, DeviceInfo info, const EngineOptions& options);

  const DeviceInfo& info() const override { return info_; }
  int slots() const override;
  int width() const override { return static_cast<int>(groups()); }
  bool holds(const Stage& /*stage*/, const Split& /*split*/) override { return shares_memory_; }
  std::shared_ptr<const BuiltKernel> build(const ir::Program& program, const KernelTuning& tuning,
                                           bool cached_only) override;
  Ceilings ceilings(bool may_measure) override;

  /// Calls `call`, and turns its OpenCL errors into DeviceError.
  template <class Call>
  auto guarded(const Call& call) const {
    try {
      return call();
    } catch (const cl::BuildError& error) {
      fail(error, error.getBuildLog().empty() ? "" : ":\n" + error.getBuildLog().front().second);
    } catch (const cl::Error& error) {
      fail(error, "");
    }
  }

  /// An in-order queue for one thread. It finishes its commands when it is released, even by an exception.
  std::shared_ptr<cl::CommandQueue> borrow_queue();

  /// A buffer that stands for `host`: that very memory if the device shares it, or else its own, yet to be filled.
  cl::Buffer mirror(std::span<const std::byte> host, cl_mem_flags access);
  cl::Buffer upload(const cl::CommandQueue& queue, std::span<const std::byte> host);

  const cl::Context& context();
  bool shares_memory() const { return shares_memory_; }
  /// The work-groups that keep it busy.
  std::int64_t groups() const;
  std::int64_t largest_buffer() const { return largest_buffer_; }
  ResidentCache& resident() { return resident_; }

 private:
  [[noreturn]] void fail(const cl::Error& error, const std::string& log) const;
  cl::Program load(const std::string& key);

  cl::Device device_;
  DeviceInfo info_;
  KernelTuning tuning_;
  int threads_;
  bool shares_memory_;
  std::int64_t largest_buffer_;
  std::string build_options_;
  DiskCache binaries_;

  std::mutex mutex_;
  cl::Context context_;
  std::vector<cl::CommandQueue> idle_queues_;
  ResidentCache resident_;
};

/// Launches `program` once on no records, since some drivers compile only then.
std::shared_ptr<const BuiltKernel> ready_kernel(OpenClDevice& device, Kernel kernel, const cl::Program& program);

}  // namespace yoke
