#pragma once

// The hand-written kernels that stages in the GPU shape share, as one program for each device.

#include "device/opencl_queue.hpp"

namespace yoke {

/// Each call waits for its kernels, and throws as a Queue does. Thread-safe.
class BuildingBlocks {
 public:
  /// So many 32-bit keys, and a 32-bit payload for each; without a buffer for those, the keys' places.
  struct Pairs {
    std::int64_t count = 0;
    DeviceBuffer keys = nullptr;
    DeviceBuffer payloads = nullptr;
  };

  // kernels/compact.cl says what these buffers hold.
  struct Regions {
    cl_long runs = 0;
    cl_long rows = 0;
    DeviceBuffer regions = nullptr;
    DeviceBuffer starts = nullptr;
    DeviceBuffer memory = nullptr;
  };
  struct Rows {
    cl_long count = 0;
    cl_long bytes = 0;
    cl_long view_at = 0;
    DeviceBuffer memory = nullptr;
    DeviceBuffer places = nullptr;
    DeviceBuffer pool_starts = nullptr;
    DeviceBuffer order = nullptr;
    DeviceBuffer targets = nullptr;
  };

  static const std::string& source();

  /// Its work-groups are as large as the device allows, up to the size that the engine's options fix.
  BuildingBlocks(OpenClDevice& device, std::shared_ptr<const DeviceProgram> program);

  /// Launches each kernel on nothing, since some drivers compile only then.
  void warm_up(Queue& queue) const;

  /// Replaces each of `n` 32-bit counts by the sum of those before it, and sets element `n` to the total, which it
  /// returns. Throws NoRoom if that is 2^32 - 1 or more.
  std::int64_t scan(Queue& queue, const DeviceBuffer& counts, std::int64_t n) const;

  /// Sorts stably by the lowest `bits` bits of the keys. It may exchange the buffers for others.
  void sort(Queue& queue, Pairs& pairs, int bits) const;

  /// Fills `rows.places`, and unless they are null, `pairs` and `rows.pool_starts`, which is then ready to be scanned.
  void list_rows(Queue& queue, const Regions& regions, const Rows& rows, const Pairs& pairs) const;
  /// Downloads the `wanted` rows and then their pool, which together fill `host`.
  void gather_rows(Queue& queue, const Rows& rows, std::int64_t wanted, std::span<std::byte> host) const;

 private:
  /// Each work-group takes `size` consecutive elements.
  struct Chunks {
    std::int64_t groups;
    cl_long size;
  };

  Chunks chunks_of(std::int64_t n, std::int64_t least_tiles) const;
  /// For a kernel whose items take turns at so many tasks.
  std::int64_t groups_for(std::int64_t tasks) const;
  Call call(const char* kernel, std::int64_t groups, std::vector<Call::Argument> arguments) const;
  std::vector<Call> scan_calls(const DeviceBuffer& counts, cl_long n, Chunks chunks) const;

  OpenClDevice& device_;
  std::shared_ptr<const DeviceProgram> program_;
  std::int64_t group_;
};

}  // namespace yoke
