#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "yoke/memory.hpp"

namespace yoke {

/// A claim on the budget's share for stored datasets. It may outlive the budget.
class Hold {
 public:
  explicit Hold(std::shared_ptr<std::atomic<std::int64_t>> left) : left_(std::move(left)) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { *left_ += bytes_; }

  /// Fails, changing nothing, if the share has no room.
  bool resize(std::int64_t bytes);

 private:
  std::shared_ptr<std::atomic<std::int64_t>> left_;
  std::int64_t bytes_ = 0;
};

struct HeldMemory {
  std::shared_ptr<Hold> hold;
  std::shared_ptr<const std::byte> memory;

  void operator()(const std::byte* /*data*/) const {}
};

/// `memory`, which now keeps `hold` for as long as it lives.
inline std::shared_ptr<const std::byte> held_under(const std::shared_ptr<Hold>& hold,
                                                   const std::shared_ptr<const std::byte>& memory) {
  return {memory.get(), HeldMemory{hold, memory}};
}

/// Whether `memory` came from `held_under`, and so is the engine's own.
inline bool is_held(const std::shared_ptr<const std::byte>& memory) {
  return std::get_deleter<HeldMemory>(memory) != nullptr;
}

/// An engine's memory, in three shares, and the folder that takes what does not fit. Thread-safe.
class Budget {
 public:
  /// As in EngineOptions. Throws UsageError.
  Budget(std::int64_t bytes, std::string spill_dir);

  std::int64_t bytes() const { return bytes_; }
  /// For stored datasets, together.
  std::shared_ptr<Hold> hold() const { return std::make_shared<Hold>(stored_left_); }
  /// For one job's shuffle or sort.
  std::int64_t working_bytes() const;
  /// For one job's splits on their way.
  std::int64_t in_flight_bytes() const;

  /// Once anything has spilled, memory is short: gives the allocator's free pages back to the system.
  void trim() const;

  /// A private file without a name, so that nothing of it outlives the process. Throws OutputError.
  int open_spill_file() const;
  const std::string& spill_dir() const { return spill_dir_; }
  /// For a buffer that passes the share for stored datasets.
  const FileBacking* backing() const { return &backing_; }

  std::atomic<std::int64_t> spilled_bytes = 0;
  /// Those that are running. They divide the two shares that are for one job.
  std::atomic<int> jobs = 0;

 private:
  std::int64_t bytes_;
  std::string spill_dir_;
  std::shared_ptr<std::atomic<std::int64_t>> stored_left_;
  FileBacking backing_;
};

}  // namespace yoke
