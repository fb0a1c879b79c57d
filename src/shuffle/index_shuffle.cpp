#include "shuffle/index_shuffle.hpp"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <limits>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "shuffle/in_order.hpp"

namespace yoke {
namespace {

/// Calls `visit(key, pair)` for each of `pairs`.
template <class Visit>
void for_each_pair(const Records& pairs, std::int64_t bytes, const Visit& visit) {
  const std::byte* end = pairs.rows.get() + pairs.count * bytes;
  for (const std::byte* pair = pairs.rows.get(); pair != end; pair += bytes)
    visit(*reinterpret_cast<const int*>(pair), pair);
}

/// What the rows of one range point to.
struct Groups {
  std::vector<RawView> rows;
  GrowingBytes values;
  std::vector<Records> runs = {};
};

}  // namespace

IndexShuffle::IndexShuffle(Budget& budget, const Layout& pair, std::int64_t keys, const Layout& value,
                           std::int64_t value_at)
    : budget_(budget),
      pair_(pair),
      keys_(keys),
      value_(value),
      value_at_(value_at),
      shift_(std::countr_zero<std::uint64_t>(power_of_two_above(divide_up(keys, partition_count)))),
      partitions_(budget, pair) {}

PartitionedRun IndexShuffle::partition(std::span<const Records> batches) const {
  std::vector<std::uint8_t> partitions;
  for (const Records& batch : batches) {
    partitions.resize(partitions.size() + batch.count);
    std::uint8_t* next = partitions.data() + partitions.size() - batch.count;
    for_each_pair(batch, pair_.bytes, [&next, shift = shift_](int key, const std::byte*) { *next++ = key >> shift; });
  }
  return partition_records(pair_, batches, partitions);
}

void IndexShuffle::add(PartitionedRun run) {
  partitions_.add(std::move(run));
  if (partitions_.resident_bytes() < budget_.working_bytes() / 4 * 3) return;
  partitions_.spill_resident();
  spilled_ = true;
}

Records IndexShuffle::group(int partition) const {
  const std::int64_t first = std::int64_t{partition} << shift_;
  std::vector<std::int64_t> places(std::min(keys_ - first, std::int64_t{1} << shift_));
  partitions_.for_each_run(partition, [&](const Records& pairs) {
    for_each_pair(pairs, pair_.bytes, [&](int key, const std::byte*) { ++places[key - first]; });
  });

  const auto groups = std::make_shared<Groups>(Groups{{}, GrowingBytes(budget_.backing())});
  std::byte* values = groups->values.extend(std::reduce(places.begin(), places.end()) * value_.bytes);
  for (std::int64_t next = 0; std::int64_t & place : places) {
    if (place > std::numeric_limits<int>::max()) {
      throw InputError(fmt::format("the key {} has over 2^31 - 1 values", first + std::ssize(groups->rows)));
    }
    groups->rows.push_back({values + next, static_cast<int>(place)});
    next += std::exchange(place, next) * value_.bytes;
  }
  partitions_.for_each_run(partition, [&](const Records& pairs) {
    with_size(value_.bytes, [&, of_key = places.data(), at = value_at_](auto bytes) {
      for_each_pair(pairs, pair_.bytes, [=](int key, const std::byte* pair) {
        std::memcpy(values + std::exchange(of_key[key - first], of_key[key - first] + bytes), pair + at, bytes);
      });
    });
    if (!value_.views.empty()) groups->runs.push_back(pairs);
  });
  return {{groups, reinterpret_cast<const std::byte*>(groups->rows.data())}, std::ssize(places)};
}

void IndexShuffle::finish(const std::function<void(const Records&)>& consume) {
  if (spilled_) partitions_.spill_resident();
  const int threads = tbb::this_task_arena::max_concurrency();
  prepare_in_order(
      divide_up(keys_, std::int64_t{1} << shift_), spilled_ ? std::min(threads, 4) : threads + 1,
      [&](std::int64_t partition) { return [&consume, rows = group(static_cast<int>(partition))] { consume(rows); }; });
}

}  // namespace yoke
