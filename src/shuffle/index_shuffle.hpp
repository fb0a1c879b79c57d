#pragma once

#include "base/views.hpp"
#include "shuffle/partitions.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// Groups pairs by dense integer keys with a stable counting sort in two levels: into ranges of keys, which spill if
/// they must, and then within each range.
class IndexShuffle {
 public:
  /// Called now and then, from any thread. It may throw to end the work.
  using Checkpoint = std::function<void()>;

  /// A pair starts with an int in [0, keys), and has an element of `rows` at `value_at`. The layouts must outlive the
  /// shuffle.
  IndexShuffle(Budget& budget, const Layout& pair, std::int64_t keys, const Layout& rows, std::int64_t value_at);

  /// Thread-safe.
  PartitionedRun partition(std::span<const Records> batches) const;
  void add(PartitionedRun run);
  /// A Row of values for each key.
  SourcePointer finish(const Checkpoint& checkpoint);

 private:
  int range_count() const;
  std::int64_t keys_in(int range) const;
  /// Fills `rows` and `values`, and returns whatever the values' own views point into.
  std::vector<Records> group(int range, RawView* rows, std::byte* values) const;
  SourcePointer finish_in_place(const std::shared_ptr<Hold>& hold, const Checkpoint& checkpoint) const;
  SourcePointer finish_by_ranges(const Checkpoint& checkpoint) const;

  Budget& budget_;
  const Layout& pair_;
  std::int64_t keys_;
  const Layout& rows_;
  const Layout& value_;
  std::int64_t value_at_;
  int shift_;
  /// An entry is a pair without padding, and without the bytes of its key that its range implies.
  Layout entry_;
  Partitions ranges_;
  std::array<std::int64_t, partition_count> entries_in_{};
  bool spilled_ = false;
};

}  // namespace yoke
