// Stored records whose memory goes back to the system as their last job passes over them.

#include <sys/mman.h>

#include <map>
#include <mutex>

#include "base/blocks.hpp"
#include "base/views.hpp"
#include "shuffle/budget.hpp"
#include "yoke/stage.hpp"

namespace yoke {
namespace {

class DrainingSource final : public Source, public std::enable_shared_from_this<DrainingSource> {
 public:
  DrainingSource(Layout layout, Records records)
      : Source(std::move(layout), records.count), records_(std::move(records)) {}

  Records read(std::int64_t first, std::int64_t count) const override {
    Records part = records_.slice(layout(), first, count);
    const std::intptr_t begin = address_of(part.rows.get());
    const std::intptr_t end = begin + count * layout().bytes;
    if (begin == end) return part;
    claim(begin, end);
    part.rows = {part.rows.get(),
                 [self = shared_from_this(), begin, end](const std::byte*) { self->drop(begin, end); }};
    return part;
  }
  bool in_memory() const override { return true; }

 private:
  /// Giving back less than a huge page would break it up.
  static constexpr std::intptr_t page = huge_page;

  void claim(std::intptr_t begin, std::intptr_t end) const {
    const std::lock_guard lock(mutex_);
    const auto next = read_.upper_bound(begin);
    if (next != read_.end() && next->second < end) throw UsageError("a drained dataset can be read only once");
    read_.emplace(end, begin);
  }

  void drop(std::intptr_t begin, std::intptr_t end) const {
    for (std::intptr_t at = begin / page * page; at < end; at += page) {
      std::unique_lock lock(mutex_);
      const std::intptr_t unused = unused_bytes_[at] += std::min(at + page, end) - std::max(at, begin);
      if (unused < page) continue;
      lock.unlock();
      auto* all = const_cast<std::byte*>(records_.rows.get());
      madvise(all + (at - address_of(all)), page, MADV_DONTNEED);
    }
  }

  Records records_;
  mutable std::mutex mutex_;
  /// From the end of each stretch that was read to its beginning.
  mutable std::map<std::intptr_t, std::intptr_t> read_;
  mutable std::map<std::intptr_t, std::intptr_t> unused_bytes_;
};

}  // namespace

SourcePointer drain_source(SourcePointer source) {
  const bool is_stored = source->in_memory() && source->cached() && source->layout().views.empty();
  if (source.use_count() > 1 || !is_stored) return source;
  Records all = source->read(0, source->size());
  // Others may hold the records without the source, or through another source that this one is a slice of.
  if (!is_held(all.rows) || all.rows.use_count() > 2 || dynamic_cast<const MemorySource*>(source.get()) == nullptr)
    return source;
  return std::make_shared<DrainingSource>(source->layout(), std::move(all));
}

}  // namespace yoke
