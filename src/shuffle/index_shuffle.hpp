#pragma once

#include "shuffle/partitions.hpp"

namespace yoke {

/// Groups pairs by dense integer keys with a stable counting sort in two levels: into ranges of keys, which spill if
/// they must, and then within each range.
class IndexShuffle {
 public:
  /// A pair starts with an int in [0, keys), and has a `value` at `value_at`. The layouts must outlive the shuffle.
  IndexShuffle(Budget& budget, const Layout& pair, std::int64_t keys, const Layout& value, std::int64_t value_at);

  /// Thread-safe.
  PartitionedRun partition(std::span<const Records> batches) const;
  void add(PartitionedRun run);
  /// Hands over a Row of values for each key, in order.
  void finish(const std::function<void(const Records&)>& consume);

 private:
  Records group(int partition) const;

  Budget& budget_;
  const Layout& pair_;
  std::int64_t keys_;
  const Layout& value_;
  std::int64_t value_at_;
  int shift_;
  Partitions partitions_;
  bool spilled_ = false;
};

}  // namespace yoke
