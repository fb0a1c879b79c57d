#include "shuffle/hash_shuffle.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <bit>
#include <boost/sort/insert_sort/insert_sort.hpp>
#include <numeric>

#include "base/arithmetic.hpp"
#include "shuffle/in_order.hpp"

namespace yoke {
namespace {

/// So many rows for each thread repay waking it to merge.
constexpr std::int64_t least_merged_bytes = 2 << 20;
/// What the blocks that are being mapped give back, roughly.
constexpr std::int64_t in_flight_bytes = 16 << 20;
constexpr double least_share_known = 1.0 / 32;
constexpr int deepest_level = 64 / partition_bits - 1;
/// With less, splitting a partition again costs more than it saves.
constexpr std::int64_t least_table_bytes = 16 << 10;
/// A table of so many rows stays in a core's cache.
constexpr std::int64_t cached_rows = 4096;

std::int64_t least_merge() { return least_merged_bytes * std::min(tbb::this_task_arena::max_concurrency(), 16); }

/// The places of `hashes` in their order. They are spread evenly after the bits that they share, so dealing them into
/// as many buckets leaves little to compare.
std::vector<std::uint32_t> order_of(const std::vector<std::uint64_t>& hashes) {
  std::uint64_t differing = 1;
  for (const std::uint64_t hash : hashes) differing |= hash ^ hashes.front();
  const std::uint64_t buckets = std::bit_ceil(hashes.size());
  const int shift = std::max(static_cast<int>(std::bit_width(differing)) - std::countr_zero(buckets), 0) & 63;
  std::vector<std::uint32_t> ends(buckets + 1);
  for (const std::uint64_t hash : hashes) ++ends[(hash >> shift & (buckets - 1)) + 1];
  const std::uint32_t fullest = std::ranges::max(ends);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::uint32_t> order(hashes.size());
  for (std::uint32_t i = 0; i < hashes.size(); ++i) order[ends[hashes[i] >> shift & (buckets - 1)]++] = i;

  auto is_less = [&](std::uint32_t a, std::uint32_t b) { return hashes[a] < hashes[b]; };
  if (fullest <= 32) {
    boost::sort::insert_sort(order.begin(), order.end(), is_less);
  } else {
    std::ranges::stable_sort(order, is_less);
  }
  return order;
}

}  // namespace

HashShuffle::HashShuffle(Budget& budget, const Stage& stage, std::int64_t room, int level)
    : budget_(budget),
      stage_(stage),
      keyed_(stage.keyed.value()),
      room_(room),
      level_(level),
      waiting_(budget, stage.emitted.value()),
      merge_at_(std::min(room / 4, least_merge())) {
  tables_.reserve(partition_count);
  for (int i = 0; i < partition_count; ++i) tables_.emplace_back(*stage.emitted);
}

PartitionedRun HashShuffle::partition(std::span<const Records> batches, int level) const {
  constexpr std::int64_t step = 1024;
  const int shift = 64 - partition_bits * (level + 1);
  std::int64_t rows = 0;
  for (const Records& batch : batches) rows += batch.count;
  const std::shared_ptr<std::byte> memory = allocate(rows);
  const std::span partitions(reinterpret_cast<std::uint8_t*>(memory.get()), rows);
  std::array<std::uint64_t, step> hashes;
  for (auto next = partitions.begin(); const Records& batch : batches) {
    for (std::int64_t first = 0; first < batch.count; first += step) {
      const std::int64_t count = std::min(step, batch.count - first);
      keyed_.hash(batch.slice(*stage_.emitted, first, count), hashes.data());
      next = std::transform(hashes.begin(), hashes.begin() + count, next,
                            [shift](std::uint64_t hash) { return static_cast<std::uint8_t>(hash >> shift); });
    }
  }
  return partition_records(*stage_.emitted, batches, partitions);
}

void HashShuffle::add(PartitionedRun run) {
  waiting_.add(std::move(run));
  if (waiting_.resident_bytes() < merge_at_) return;
  if (spilled_) return waiting_.spill_resident();
  idle_.resize(merge_at_ + std::min(room_ / 4, in_flight_bytes));
  const std::int64_t rows_before = table_rows();
  const std::int64_t merged = waiting_.resident_rows();
  merge_resident();
  // If keys are equally frequent, a row's is known as often as the tables' share of them all.
  const std::int64_t known = merged - (table_rows() - rows_before);
  const double share_known = std::max(static_cast<double>(known) / static_cast<double>(merged), least_share_known);
  const double mean_rows = static_cast<double>(rows_before + table_rows()) / 2;
  expected_keys_ = std::max(table_rows(), static_cast<std::int64_t>(mean_rows / share_known));
  // Until rows outweigh the tables that they will make, merging them would save no memory. Small tables are cheap to
  // merge into, and too short a sample to wait long on.
  const std::int64_t expected_bytes = table_bytes() / table_rows() * expected_keys_ * 3 / 2;
  const bool are_small = table_rows() < partition_count * cached_rows;
  const std::int64_t wanted = are_small ? std::min(expected_bytes, 4 * table_bytes()) : expected_bytes;
  merge_at_ = std::min(room_ / 4, std::max(least_merge(), wanted));
  if (table_bytes() > room_ / 2) spill_tables();
}

std::int64_t HashShuffle::table_bytes() const {
  std::int64_t bytes = 0;
  for (const detail::KeyTable& table : tables_) bytes += table.bytes();
  return bytes;
}

std::int64_t HashShuffle::table_rows() const {
  std::int64_t rows = 0;
  for (const detail::KeyTable& table : tables_) rows += table.rows.count();
  return rows;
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
  idle_.resize(0);
  merge_at_ = room_ / 4 * 3;
}

void HashShuffle::add_results(const detail::KeyTable& table, RecordBuffer& results) const {
  std::vector<std::uint64_t> hashes(table.rows.count());
  keyed_.hash(table.rows.view(), hashes.data());
  results.reserve(table.rows.count(), 0);
  keyed_.finish(table, order_of(hashes), results);
}

/// For so few rows that a table for each partition would cost more than they do.
Records HashShuffle::finish_as_one() const {
  detail::KeyTable table(*stage_.emitted);
  table.reset(waiting_.resident_rows());
  for (const PartitionedRun& run : waiting_.resident()) keyed_.merge(run.records, table);
  RecordBuffer results(keyed_.result);
  add_results(table, results);
  return results.release();
}

/// Divides a partition by the next bits of the hash, so that each group is merged and ordered within the cache.
Records HashShuffle::finish_in_groups(int number, detail::KeyTable table) const {
  std::vector<Records> batches{table.rows.release()};
  waiting_.for_each_run(number, [&](const Records& rows) { batches.push_back(rows); });
  const PartitionedRun run = partition(batches, level_ + 1);
  const std::int64_t step =
      std::max<std::int64_t>(partition_count / power_of_two_above(run.records.count / cached_rows), 1);
  detail::KeyTable group(*stage_.emitted);
  RecordBuffer results(keyed_.result);
  for (std::int64_t first = 0; first < partition_count; first += step) {
    const std::int64_t count = run.starts[first + step] - run.starts[first];
    group.reset(std::min(count, 4 * cached_rows));
    keyed_.merge(run.records.slice(*stage_.emitted, run.starts[first], count), group);
    add_results(group, results);
  }
  return results.release();
}

void HashShuffle::finish(const std::function<void(const Records&)>& consume) {
  if (!spilled_ && expected_keys_ == 0 && waiting_.resident_rows() <= 4 * cached_rows) return consume(finish_as_one());
  const std::int64_t keys = std::min(expected_keys_, table_rows() + waiting_.resident_rows());
  const bool in_groups = keys > 2 * cached_rows * partition_count && !spilled_ && level_ < deepest_level;
  idle_.resize(in_groups ? std::min(room_ / 4, in_flight_bytes) : 0);
  if (spilled_) {
    waiting_.spill_resident();
  } else if (!in_groups) {
    merge_resident();
  }
  const auto at_once =
      static_cast<int>(std::clamp<std::int64_t>(room_ >> 21, 1, tbb::this_task_arena::max_concurrency() + 1));
  const std::int64_t room_each = std::max(room_ / at_once, 2 * least_table_bytes);

  prepare_in_order(partition_count, at_once, [&](std::int64_t partition) -> std::function<void()> {
    detail::KeyTable table = std::move(tables_[partition]);
    if (in_groups) {
      return
          [&consume, results = finish_in_groups(static_cast<int>(partition), std::move(table))] { consume(results); };
    }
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
    RecordBuffer results(keyed_.result);
    add_results(table, results);
    return [&consume, records = results.release()] { consume(records); };
  });
}

}  // namespace yoke
