#pragma once

// A device's own memory: the budget, the reuse of buffers, and the copies of cached datasets.

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "device/opencl_call.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// A buffer is larger than the device allows, or than what is left of the budget.
struct NoRoom {
  std::int64_t bytes;
};

/// Lends buffers within a budget, and must outlive them. A driver may grant a buffer and fail only at the launch, so
/// the count is kept here. Thread-safe.
class BufferPool {
 public:
  BufferPool(std::int64_t limit, std::int64_t largest) : limit_(limit), largest_(std::min(largest, limit)) {}

  /// Its content is undefined. Throws NoRoom.
  DeviceBuffer take(const cl::Context& context, std::int64_t bytes);
  /// Frees the buffers that are not lent.
  void trim();

  std::int64_t limit() const { return limit_; }
  std::int64_t largest() const { return largest_; }

 private:
  struct Entry {
    Allocation allocation;
    std::int64_t capacity;
  };
  using Entries = std::list<Entry>;

  void give_back(Entries::iterator entry);
  void free_oldest();

  std::int64_t limit_;
  std::int64_t largest_;
  std::mutex mutex_;
  Entries lent_;
  Entries idle_;
  std::int64_t bytes_ = 0;  // of both
  std::int64_t idle_bytes_ = 0;
};

/// A port's records on a device.
struct DeviceRecords {
  DeviceBuffer rows;
  DeviceBuffer pool = nullptr;
  /// The host address that the pool's first byte stands for.
  cl_long origin = 0;
};

/// The device's copies of cached datasets, up to a limit. Once it is full nothing more is added: a job that cycles
/// through more than fits would miss every time if the oldest made room. Thread-safe.
class ResidentCache {
 public:
  explicit ResidentCache(std::int64_t limit) : limit_(limit) {}

  std::optional<DeviceRecords> find(const SourcePointer& source, const Frame& frame);
  /// Keeps what `upload` gives. Does not call it if `bytes` do not fit, or another thread is adding the same records.
  std::optional<DeviceRecords> add(const SourcePointer& source, const Frame& frame, std::int64_t bytes,
                                   const std::function<DeviceRecords()>& upload);
  /// No `add` may be under way.
  void clear();

 private:
  struct Entry {
    std::int64_t bytes;
    std::optional<DeviceRecords> records = {};  // unset during the upload
  };
  using Splits = std::map<std::pair<std::int64_t, std::int64_t>, Entry>;

  void drop_expired();

  std::mutex mutex_;
  std::map<std::weak_ptr<const Source>, Splits, std::owner_less<>> sources_;
  std::int64_t limit_;
  std::int64_t bytes_ = 0;
};

}  // namespace yoke
