#pragma once

// Transfers and launches, in order, for one thread.

#include <array>
#include <deque>
#include <functional>

#include "device/opencl_call.hpp"

namespace yoke {

class OpenClDevice;

/// Thrown from a wait that was given up. The device will not touch the caller's memory again.
struct Recalled {};

/// A device with memory of its own copies only to and from the queue's pinned staging memory, a chunk at a time while
/// the host fills or empties another. It never sees the caller's memory, so any wait for it can be given up.
///
/// Its calls throw cl::Error, DeviceError, NoRoom or Recalled.
class Queue {
 public:
  struct Download {
    DeviceBuffer from;
    std::span<std::byte> to;
    /// The bytes of `from` that it skips.
    std::int64_t offset = 0;
  };

  explicit Queue(OpenClDevice& device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// For kernels to read: that very memory if the device shares it.
  DeviceBuffer input(HostBytes host);
  /// For kernels to fill, and then to be downloaded to `host`: that very memory if the device shares it.
  DeviceBuffer output(std::span<std::byte> host);
  /// For kernels to change. `host` stays as it is.
  DeviceBuffer copy_of(std::span<const std::byte> host);

  /// Runs the calls, which are of one program, then the downloads, and waits for them. Returns the seconds that the
  /// calls took; on shared memory, with the downloads.
  double run(std::span<const Call> calls, std::span<const Download> downloads = {});
  /// Waits for the uploads. Only then may another queue use their buffers.
  void finish();
  /// The sum of all that `run` has returned.
  double seconds_run() const { return seconds_run_; }

  /// If set, it is asked before each launch and at least every 2 ms of a wait.
  std::function<bool()> is_recalled;

  // For the device that lends the queue.

  /// Ends a loan, however it went. Returns whether the queue may be lent again.
  bool settle() noexcept;
  /// Whether commands that were given up have yet to end. Destroying the queue may then block.
  bool is_busy() const noexcept;

 private:
  struct Command {
    cl::Event event;
    const char* name;
  };
  struct Chunk {
    std::size_t used = 0;
    /// It is free once so many of the queue's commands have ended.
    std::size_t commands = 0;
    /// Where its bytes go then.
    std::vector<std::pair<const std::byte*, std::span<std::byte>>> deliveries = {};
  };
  static constexpr std::size_t chunk_bytes = 2 << 20;

  DeviceBuffer wrap(std::span<const std::byte> host, cl_mem_flags flags) const;
  DeviceBuffer upload(HostBytes host);
  void download(const Download& download);
  void launch(const Call& call);
  void track(cl::Event event, const char* name);

  /// Up to `bytes` of staging memory for the next command.
  std::span<std::byte> stage(std::size_t bytes);
  void empty(Chunk& chunk);
  /// Waits until the first `commands` of the queue's life have ended, and throws if one of them failed.
  void wait_for(std::size_t commands);
  void sleep_until_ended(const cl::Event& event);
  void give_up_if_recalled();

  OpenClDevice& device_;
  cl::CommandQueue queue_;
  std::deque<Command> pending_;
  std::size_t ended_ = 0;
  double seconds_run_ = 0;
  /// What pending commands use.
  std::vector<DeviceBuffer> buffers_;
  std::vector<cl::Kernel> kernels_;
  /// The same once they were given up, outside the budget. A driver may wait for the device when a handle is freed.
  std::vector<cl::Buffer> forsaken_;
  bool is_given_up_ = false;

  cl::Buffer staging_;
  std::byte* mapped_ = nullptr;
  std::array<Chunk, 3> chunks_;
  std::size_t current_ = 0;
};

}  // namespace yoke
