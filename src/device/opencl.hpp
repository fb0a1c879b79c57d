#pragma once

// An OpenCL device, and what it keeps between jobs.

#include <shared_mutex>

#include "device/building_blocks.hpp"
#include "device/device.hpp"
#include "device/disk_cache.hpp"
#include "device/opencl_discovery.hpp"
#include "device/opencl_memory.hpp"
#include "device/opencl_queue.hpp"

namespace yoke {

class OpenClDevice final : public Device {
 public:
  /// Calls no driver. `found` must outlive it.
  OpenClDevice(const FoundDevice& found, const EngineOptions& options);
  ~OpenClDevice() override;

  const DeviceInfo& info() const override { return info_; }
  int slots() const override;
  int width() const override { return static_cast<int>(groups(0)); }
  bool holds(const Stage& stage, const Split& split) override;
  std::shared_ptr<const BuiltKernel> build(const ir::Program& program, const KernelTuning& tuning,
                                           bool cached_only) override;
  Ceilings ceilings(bool may_measure) override;

  /// Calls `work`, and turns its OpenCL errors and its lack of room into DeviceError.
  template <class Work>
  auto guarded(const Work& work) const {
    try {
      return work();
    } catch (const cl::Error& error) {
      fail(error, "");
    } catch (const NoRoom& lack) {
      fail(lack, "a launch");
    }
  }
  [[noreturn]] void fail(const cl::Error& error, const std::string& more) const;
  [[noreturn]] void fail(const NoRoom& lack, std::string_view what) const;

  /// Calls `work`, which takes buffers, beside other threads' work. Returns false if it threw NoRoom.
  bool try_in_room(const std::function<void()>& work);
  /// Calls `work` once no other is under way, with the resident records dropped if it needs their room too. Returns
  /// whether it did. Throws DeviceError, which names `what`, if there is still no room.
  bool in_all_room(std::string_view what, const std::function<void()>& work);

  /// Each has its own OpenCL queue, so that one split's copies overlap another's kernel.
  std::shared_ptr<Queue> borrow_queue();
  /// Of undefined content. Throws NoRoom.
  DeviceBuffer allocate(std::int64_t bytes) { return state_->pool.take(context(), bytes); }
  /// From source, and without the cache.
  std::shared_ptr<const DeviceProgram> compile(const std::string& source, const std::string& options);
  /// Builds them the first time, as `build` does for the GPU shape. With `cached_only`, gives null rather than compile.
  const BuildingBlocks* build_blocks(bool cached_only);
  /// Only once they are built.
  const BuildingBlocks& blocks() const { return *state_->blocks; }
  /// The most work-items that a group of this kernel may have, as a power of two.
  std::int64_t largest_group(const DeviceProgram& program, const char* kernel) const;

  const cl::Device& handle() const { return found_.handle; }
  const cl::Context& context();
  const std::string& build_options() const { return found_.build_options; }
  int vector_width() const { return found_.vector_width; }
  /// The choices that the engine's options make; the shape is always one.
  const KernelTuning& fixed_tuning() const { return fixed_; }
  bool shares_memory() const { return shares_memory_; }
  /// The work-groups that keep so many of its compute units busy, or all for 0.
  std::int64_t groups(int compute_units) const;
  std::int64_t largest_buffer() const { return shares_memory_ ? found_.largest_buffer : state_->pool.largest(); }
  ResidentCache& resident() { return state_->resident; }
  const std::string& dump_dir() const { return dump_dir_; }

 private:
  /// Every handle that the device owns.
  struct State {
    State(std::int64_t limit, std::int64_t largest) : pool(limit, largest), resident(limit - limit / 3) {}

    cl::Context context;
    BufferPool pool;
    ResidentCache resident;
    std::optional<BuildingBlocks> blocks;
    std::vector<std::unique_ptr<Queue>> idle_queues;
    /// Those that failed, or were given up and may still be running.
    std::vector<std::unique_ptr<Queue>> spent_queues;
  };

  /// Returns whether none is left.
  bool drop_spent_queues();
  std::string key_of(const std::string& source) const;
  /// From the disk cache, or null.
  std::shared_ptr<const DeviceProgram> load(const std::string& source);
  /// After its first launches, so that the binary holds what a driver compiles only then.
  void store(const DeviceProgram& program) const;

  const FoundDevice& found_;
  DeviceInfo info_;
  KernelTuning fixed_;
  int threads_;
  bool shares_memory_;
  std::string dump_dir_;
  DiskCache binaries_;

  std::shared_mutex room_;
  std::mutex mutex_;  // for the context, the queues and the making of the blocks
  std::unique_ptr<State> state_;
};

}  // namespace yoke
