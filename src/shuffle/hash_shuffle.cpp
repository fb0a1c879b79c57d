#include "shuffle/hash_shuffle.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "shuffle/in_order.hpp"

namespace yoke {
namespace {

/// Rows wait until there are enough to repay bringing each table into the cache.
constexpr std::int64_t least_merged_bytes = 16 << 20;
constexpr int deepest_level = 64 / partition_bits - 1;
/// With less, splitting a partition again costs more than it saves.
constexpr std::int64_t least_table_bytes = 16 << 10;

}  // namespace

HashShuffle::HashShuffle(Budget& budget, const Stage& stage, std::int64_t room, int level)
    : budget_(budget),
      stage_(stage),
      keyed_(stage.keyed.value()),
      room_(room),
      level_(level),
      waiting_(budget, stage.emitted.value()),
      merge_at_(std::min(room / 4, least_merged_bytes)) {
  for (int i = 0; i < partition_count; ++i) tables_.emplace_back(*stage.emitted);
}

PartitionedRun HashShuffle::partition(std::span<const Records> batches) const {
  constexpr std::int64_t step = 1024;
  const int shift = 64 - partition_bits * (level_ + 1);
  std::vector<std::uint8_t> partitions;
  std::array<std::uint64_t, step> hashes;
  for (const Records& batch : batches) {
    for (std::int64_t first = 0; first < batch.count; first += step) {
      const std::int64_t count = std::min(step, batch.count - first);
      keyed_.hash(batch.slice(*stage_.emitted, first, count), hashes.data());
      partitions.resize(partitions.size() + count);
      std::ranges::transform(std::span(hashes).first(count), partitions.end() - count,
                             [&](std::uint64_t hash) { return static_cast<std::uint8_t>(hash >> shift); });
    }
  }
  return partition_records(*stage_.emitted, batches, partitions);
}

void HashShuffle::add(PartitionedRun run) {
  waiting_.add(std::move(run));
  if (waiting_.resident_bytes() < merge_at_) return;
  if (spilled_) return waiting_.spill_resident();
  merge_resident();
  merge_at_ = std::min(room_ / 4, std::max(least_merged_bytes, table_bytes()));
  if (table_bytes() > room_ / 2) spill_tables();
}

std::int64_t HashShuffle::table_bytes() const {
  std::int64_t bytes = 0;
  for (const detail::KeyTable& table : tables_) bytes += table.bytes();
  return bytes;
}

void HashShuffle::merge_resident() {
  const bool touches_most = waiting_.resident_bytes() > table_bytes() / 8;
  tbb::parallel_for(0, partition_count, [&](int partition) {
    if (touches_most) tables_[partition].prefetch();
    waiting_.for_each_run(partition, [&](const Records& rows) { keyed_.merge(rows, tables_[partition]); });
  });
  waiting_.drop_resident();
}

void HashShuffle::spill_tables() {
  tbb::parallel_for(0, partition_count, [&](int partition) {
    waiting_.spill(partition, std::exchange(tables_[partition], detail::KeyTable(*stage_.emitted)).rows.view());
  });
  spilled_ = true;
  merge_at_ = room_ / 4 * 3;
}

Records HashShuffle::results_of(const detail::KeyTable& table) const {
  const std::int64_t count = table.rows.count();
  std::vector<std::uint64_t> hashes(count);
  keyed_.hash(table.rows.view(), hashes.data());
  std::vector<__uint128_t> order(count);
  for (std::int64_t i = 0; i < count; ++i) order[i] = __uint128_t{hashes[i]} << 64 | i;
  boost::sort::pdqsort_branchless(order.begin(), order.end());

  RecordBuffer results(keyed_.result);
  results.reserve(count, 0);
  for (const __uint128_t entry : order) keyed_.finish(table.rows.row(static_cast<std::int64_t>(entry)), results);
  return results.release();
}

void HashShuffle::finish(const std::function<void(const Records&)>& consume) {
  if (spilled_) {
    waiting_.spill_resident();
  } else {
    merge_resident();
  }
  const auto at_once =
      static_cast<int>(std::clamp<std::int64_t>(room_ >> 21, 1, tbb::this_task_arena::max_concurrency() + 1));
  const std::int64_t room_each = std::max(room_ / at_once, 2 * least_table_bytes);

  prepare_in_order(partition_count, at_once, [&](std::int64_t partition) -> std::function<void()> {
    detail::KeyTable table = std::move(tables_[partition]);
    std::shared_ptr<HashShuffle> deeper;
    waiting_.for_each_run(static_cast<int>(partition), [&](const Records& rows) {
      if (deeper) return deeper->add(deeper->partition({&rows, 1}));
      keyed_.merge(rows, table);
      if (table.bytes() <= room_each / 2 || table.rows.count() < partition_count || level_ == deepest_level) return;
      deeper = std::make_shared<HashShuffle>(budget_, stage_, room_each, level_ + 1);
      const Records merged = std::exchange(table, detail::KeyTable(*stage_.emitted)).rows.release();
      deeper->add(deeper->partition({&merged, 1}));
    });
    if (deeper) return [&consume, deeper] { deeper->finish(consume); };
    return [&consume, results = results_of(table)] { consume(results); };
  });
}

}  // namespace yoke
