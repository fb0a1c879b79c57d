#pragma once

#include "base/blocks.hpp"
#include "shuffle/partitions.hpp"
#include "yoke/detail/key_table.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// Folds the rows of a keyed stage by key, in a hash table for each radix partition.
///
/// If the tables outgrow their room they spill once, later rows spill unmerged, and each partition is folded at the
/// end; one that is still too large is split again by the next bits of the hash. So each key's rows are always merged
/// in the order in which they came, and no result depends on the room.
class HashShuffle {
 public:
  HashShuffle(Budget& budget, const Stage& stage, std::int64_t room, int level = 0);

  /// Thread-safe.
  PartitionedRun partition(std::span<const Records> batches) const { return partition(batches, level_); }
  void add(PartitionedRun run);
  /// Hands over the results in the order of their keys' hashes.
  void finish(const std::function<void(const Records&)>& consume);

 private:
  PartitionedRun partition(std::span<const Records> batches, int level) const;
  std::int64_t table_bytes() const;
  std::int64_t table_rows() const;
  void merge_resident();
  void spill_tables();
  void add_results(const detail::KeyTable& table, RecordBuffer& results) const;
  Records finish_as_one() const;
  Records finish_in_groups(int number, detail::KeyTable table) const;

  Budget& budget_;
  const Stage& stage_;
  const Keyed& keyed_;
  std::int64_t room_;
  int level_;
  Partitions waiting_;
  std::vector<detail::KeyTable> tables_;
  std::int64_t merge_at_;
  /// Those of all rows to come, going by how often the last merge met new ones.
  std::int64_t expected_keys_ = 0;
  /// For the runs of one merge, whose memory those of the next will take.
  IdleAllowance idle_;
  bool spilled_ = false;
};

}  // namespace yoke
