#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "shuffle/spill.hpp"

namespace yoke {

inline constexpr int partition_bits = 8;
inline constexpr int partition_count = 1 << partition_bits;

/// Records in the order of their partitions.
struct PartitionedRun {
  Records records;
  std::array<std::int64_t, partition_count + 1> starts;
};

/// `partitions` has an entry for each record of `batches`. Within a partition, records keep their order.
PartitionedRun partition_records(const Layout& layout, std::span<const Records> batches,
                                 std::span<const std::uint8_t> partitions);

/// Each partition's records in the order in which they came: first those on disk, then those in memory.
/// Calls for different partitions may overlap.
class Partitions {
 public:
  Partitions(Budget& budget, const Layout& layout) : budget_(budget), layout_(layout) {}

  void add(PartitionedRun run);
  std::int64_t resident_bytes() const { return resident_bytes_; }
  std::int64_t resident_rows() const;
  std::span<const PartitionedRun> resident() const { return resident_; }
  void drop_resident();
  void spill_resident();
  /// Appends to what a partition has on disk.
  void spill(int partition, const Records& records);

  void for_each_run(int partition, const std::function<void(const Records&)>& visit) const;

 private:
  void for_each_resident(int partition, const std::function<void(const Records&)>& visit) const;

  Budget& budget_;
  const Layout& layout_;
  std::vector<PartitionedRun> resident_;
  std::int64_t resident_bytes_ = 0;
  std::mutex opening_;
  std::unique_ptr<SpillFile> file_;
  std::array<std::vector<SpillFile::Extent>, partition_count> spilled_;
};

}  // namespace yoke
