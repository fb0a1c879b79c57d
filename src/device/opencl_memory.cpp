#include "device/opencl_memory.hpp"

#include <algorithm>

namespace yoke {
namespace {

/// Other programs want the device's memory too.
constexpr std::size_t most_idle_buffers = 64;
constexpr std::int64_t most_idle_bytes = 512 << 20;

}  // namespace

DeviceBuffer BufferPool::take(const cl::Context& context, std::int64_t bytes) {
  const std::int64_t needed = std::max<std::int64_t>(bytes, 1);
  const std::lock_guard lock(mutex_);
  const auto fitting = std::ranges::find_if(
      idle_, [&](const Entry& entry) { return entry.capacity >= needed && entry.capacity <= needed + needed / 4; });
  if (fitting != idle_.end()) {
    idle_bytes_ -= fitting->capacity;
    lent_.splice(lent_.begin(), idle_, fitting);
  } else {
    if (needed > largest_ || bytes_ - idle_bytes_ + needed > limit_) throw NoRoom{needed};
    while (bytes_ + needed > limit_) free_oldest();
    cl::Buffer memory(context, CL_MEM_READ_WRITE, needed);
    lent_.emplace_front().allocation.memory = std::move(memory);
    lent_.front().capacity = needed;
    bytes_ += needed;
  }
  const auto entry = lent_.begin();
  entry->allocation.bytes = bytes;
  return {&entry->allocation, [this, entry](Allocation* /*returned*/) { give_back(entry); }};
}

void BufferPool::give_back(Entries::iterator entry) {
  entry->allocation.content = {};
  const std::lock_guard lock(mutex_);
  if (!entry->allocation.is_reusable) {
    bytes_ -= entry->capacity;
    lent_.erase(entry);
    return;
  }
  idle_bytes_ += entry->capacity;
  idle_.splice(idle_.begin(), lent_, entry);
  while (idle_.size() > most_idle_buffers || idle_bytes_ > most_idle_bytes) free_oldest();
}

void BufferPool::trim() {
  const std::lock_guard lock(mutex_);
  while (!idle_.empty()) free_oldest();
}

void BufferPool::free_oldest() {
  bytes_ -= idle_.back().capacity;
  idle_bytes_ -= idle_.back().capacity;
  idle_.pop_back();
}

std::optional<DeviceRecords> ResidentCache::find(const SourcePointer& source, const Frame& frame) {
  const std::lock_guard lock(mutex_);
  drop_expired();
  const Splits& splits = sources_[source];
  const auto found = splits.find({frame.first, frame.count});
  return found == splits.end() ? std::nullopt : found->second.records;
}

std::optional<DeviceRecords> ResidentCache::add(const SourcePointer& source, const Frame& frame, std::int64_t bytes,
                                                const std::function<DeviceRecords()>& upload) {
  std::unique_lock lock(mutex_);
  if (bytes_ + bytes > limit_) return {};
  Splits& splits = sources_[source];
  const auto [entry, is_new] = splits.try_emplace({frame.first, frame.count}, Entry{bytes});
  if (!is_new) return entry->second.records;
  bytes_ += bytes;
  lock.unlock();
  try {
    const DeviceRecords records = upload();
    lock.lock();
    return entry->second.records = records;
  } catch (...) {
    lock.lock();
    bytes_ -= bytes;
    splits.erase(entry);
    throw;
  }
}

void ResidentCache::clear() {
  const std::lock_guard lock(mutex_);
  sources_.clear();
  bytes_ = 0;
}

void ResidentCache::drop_expired() {
  std::erase_if(sources_, [&](const auto& source) {
    if (!source.first.expired()) return false;
    for (const auto& [place, entry] : source.second) bytes_ -= entry.bytes;
    return true;
  });
}

}  // namespace yoke
