#include "shuffle/partitions.hpp"

#include <tbb/parallel_for.h>

#include <numeric>

#include "base/views.hpp"

namespace yoke {

PartitionedRun partition_records(const Layout& layout, std::span<const Records> batches,
                                 std::span<const std::uint8_t> partitions) {
  PartitionedRun run{};
  for (const std::uint8_t partition : partitions) ++run.starts[partition + 1];
  std::partial_sum(run.starts.begin(), run.starts.end(), run.starts.begin());

  const std::shared_ptr<std::byte> rows = allocate(partitions.size() * layout.bytes);
  std::array<std::byte*, partition_count> next{};
  for (int i = 0; i < partition_count; ++i) next[i] = rows.get() + run.starts[i] * layout.bytes;
  with_size(layout.bytes, [&, partition = partitions.data()](auto bytes) mutable {
    for (const Records& batch : batches) {
      const std::byte* row = batch.rows.get();
      for (const auto* end = partition + batch.count; partition != end; ++partition, row += bytes) {
        std::memcpy(std::exchange(next[*partition], next[*partition] + bytes), row, bytes);
      }
    }
  });
  run.records = with_own_pool(layout, rows, std::ssize(partitions));
  return run;
}

void Partitions::add(PartitionedRun run) {
  if (run.records.count == 0) return;
  resident_bytes_ += run.records.count * layout_.bytes + std::ssize(run.records.pool) + std::int64_t{sizeof run};
  resident_.push_back(std::move(run));
}

std::int64_t Partitions::resident_rows() const {
  std::int64_t rows = 0;
  for (const PartitionedRun& run : resident_) rows += run.records.count;
  return rows;
}

void Partitions::drop_resident() {
  resident_.clear();
  resident_bytes_ = 0;
}

void Partitions::spill_resident() {
  constexpr std::int64_t gathered_bytes = 256 << 10;
  tbb::parallel_for(0, partition_count, [&](int partition) {
    RecordBuffer gathered(layout_);
    for_each_resident(partition, [&](const Records& records) {
      gathered.add_rows(records.rows.get(), records.count);
      if (gathered.bytes() >= gathered_bytes) spill(partition, gathered.release());
    });
    spill(partition, gathered.view());
  });
  drop_resident();
  budget_.trim();
}

void Partitions::spill(int partition, const Records& records) {
  {
    const std::lock_guard lock(opening_);
    if (!file_) file_ = std::make_unique<SpillFile>(budget_, layout_);
  }
  file_->write(records, spilled_[partition]);
}

void Partitions::for_each_run(int partition, const std::function<void(const Records&)>& visit) const {
  for (const SpillFile::Extent& extent : spilled_[partition]) visit(file_->read({&extent, 1}));
  for_each_resident(partition, visit);
}

void Partitions::for_each_resident(int partition, const std::function<void(const Records&)>& visit) const {
  // A run holds only a few records of each partition, too few for the processor to see the pattern by itself.
  auto part_of = [&](const PartitionedRun& run) {
    return Records{{std::shared_ptr<void>(), run.records.rows.get() + run.starts[partition] * layout_.bytes},
                   run.starts[partition + 1] - run.starts[partition]};
  };
  for (auto run = resident_.begin(); run != resident_.end(); ++run) {
    if (run + 1 != resident_.end()) {
      const Records next = part_of(run[1]);
      prefetch({next.rows.get(), static_cast<std::size_t>(std::min<std::int64_t>(next.count * layout_.bytes, 4096))});
    }
    if (const Records part = part_of(*run); part.count > 0) visit(part);
  }
}

}  // namespace yoke
