#pragma once

// A kernel launch as plain data.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace yoke {

struct DeviceProgram {
  cl::Program handle;
  std::string source;
  std::string options;
};

/// Bytes in host memory. `owner` keeps them alive; without one, the caller does.
struct HostBytes {
  std::span<const std::byte> bytes = {};
  std::shared_ptr<const void> owner = nullptr;
};

struct Allocation {
  cl::Buffer memory;
  std::int64_t bytes;
  /// What it was filled with. Kept only if the device reads it in place, or a failed launch would be saved.
  HostBytes content = {};
  /// False once a kernel that nobody waits for may still be using it.
  std::atomic<bool> is_reusable = true;
};
using DeviceBuffer = std::shared_ptr<Allocation>;

/// So many bytes of local memory for each work-group.
struct LocalBytes {
  std::int64_t bytes;
};

struct Call {
  /// A buffer may be null.
  using Argument = std::variant<cl_int, cl_long, LocalBytes, DeviceBuffer>;

  std::shared_ptr<const DeviceProgram> program;
  std::string kernel;
  std::int64_t global_size;
  std::int64_t local_size;
  std::vector<Argument> arguments = {};
  /// False if it reads what an earlier launch left on the device, which no dump holds.
  bool can_replay = true;
};

}  // namespace yoke
