#include "shuffle/index_shuffle.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <limits>
#include <numeric>

#include "base/arithmetic.hpp"
#include "shuffle/in_order.hpp"
#include "yoke/collector.hpp"

namespace yoke {
namespace {

static_assert(std::endian::native == std::endian::little, "an entry keeps the low bytes of its key");

/// Calls `visit(key, pair)` for each of `pairs`.
template <class Visit>
void for_each_pair(const Records& pairs, std::int64_t bytes, Visit visit) {
  const std::byte* end = pairs.rows.get() + pairs.count * bytes;
  for (const std::byte* pair = pairs.rows.get(); pair != end; pair += bytes) {
    std::uint32_t key = 0;
    std::memcpy(&key, pair, sizeof key);
    visit(key, pair);
  }
}

/// A key is read and written as 4 bytes, of which the value may cover the last two.
Layout entry_layout(const Layout& pair, const Layout& value, int key_bits) {
  if (!value.views.empty()) return pair;
  return {(key_bits <= 16 && value.bytes >= 2 ? 2 : 4) + value.bytes};
}

/// Rows with what they point to.
struct Groups {
  std::vector<RawView> rows;
  GrowingBytes values;
  std::vector<Records> runs = {};
};

}  // namespace

IndexShuffle::IndexShuffle(Budget& budget, const Layout& pair, std::int64_t keys, const Layout& rows,
                           std::int64_t value_at)
    : budget_(budget),
      pair_(pair),
      keys_(keys),
      rows_(rows),
      value_(*rows.views.front().element),
      value_at_(value_at),
      shift_(std::countr_zero<std::uint64_t>(power_of_two_above(divide_up(keys, partition_count)))),
      entry_(entry_layout(pair, value_, shift_)),
      ranges_(budget, entry_) {}

int IndexShuffle::range_count() const { return static_cast<int>(divide_up(keys_, std::int64_t{1} << shift_)); }

std::int64_t IndexShuffle::keys_in(int range) const {
  return std::min(keys_ - (std::int64_t{range} << shift_), std::int64_t{1} << shift_);
}

PartitionedRun IndexShuffle::partition(std::span<const Records> batches) const {
  PartitionedRun run{};
  for (const Records& batch : batches) {
    for_each_pair(batch, pair_.bytes, [counts = &run.starts[1], shift = shift_](std::uint32_t key, const std::byte*) {
      ++counts[key >> shift];
    });
  }
  std::partial_sum(run.starts.begin(), run.starts.end(), run.starts.begin());

  const std::shared_ptr<std::byte> entries = allocate(run.starts.back() * entry_.bytes);
  std::array<std::byte*, partition_count> next{};
  for (int range = 0; range < partition_count; ++range) next[range] = entries.get() + run.starts[range] * entry_.bytes;
  with_size(value_.bytes, [&, shift = shift_, from = value_at_, to = entry_.bytes - value_.bytes](auto bytes) {
    for (const Records& batch : batches) {
      for_each_pair(batch, pair_.bytes, [=, &next](std::uint32_t key, const std::byte* pair) {
        std::byte* entry = std::exchange(next[key >> shift], next[key >> shift] + to + bytes);
        std::memcpy(entry, &key, sizeof key);
        std::memcpy(entry + to, pair + from, bytes);
      });
    }
  });
  run.records = {entries, run.starts.back()};
  if (!entry_.views.empty()) run.records = pack(entry_, run.records);
  return run;
}

void IndexShuffle::add(PartitionedRun run) {
  for (int range = 0; range < partition_count; ++range) entries_in_[range] += run.starts[range + 1] - run.starts[range];
  ranges_.add(std::move(run));
  if (ranges_.resident_bytes() < budget_.working_bytes() / 4 * 3) return;
  ranges_.spill_resident();
  spilled_ = true;
}

std::vector<Records> IndexShuffle::group(int range, RawView* rows, std::byte* values) const {
  const std::uint32_t mask = (1U << shift_) - 1;
  std::vector<std::int64_t> places(keys_in(range));
  ranges_.for_each_run(range, [&](const Records& entries) {
    for_each_pair(entries, entry_.bytes,
                  [mask, counts = places.data()](std::uint32_t key, const std::byte*) { ++counts[key & mask]; });
  });

  for (std::int64_t key = 0, next = 0; key < std::ssize(places); ++key) {
    if (places[key] > std::numeric_limits<int>::max()) {
      throw InputError(fmt::format("the key {} has over 2^31 - 1 values", (std::int64_t{range} << shift_) + key));
    }
    rows[key] = {values + next, static_cast<int>(places[key])};
    next += std::exchange(places[key], next) * value_.bytes;
  }

  std::vector<Records> pointed_into;
  ranges_.for_each_run(range, [&](const Records& entries) {
    with_size(value_.bytes, [&, next = places.data(), at = entry_.bytes - value_.bytes](auto bytes) {
      for_each_pair(entries, entry_.bytes, [=](std::uint32_t key, const std::byte* entry) {
        std::memcpy(values + std::exchange(next[key & mask], next[key & mask] + bytes), entry + at, bytes);
      });
    });
    if (!value_.views.empty()) pointed_into.push_back(entries);
  });
  return pointed_into;
}

SourcePointer IndexShuffle::finish(const Checkpoint& checkpoint) {
  if (spilled_) ranges_.spill_resident();
  const std::int64_t bytes = keys_ * rows_.bytes + std::reduce(entries_in_.begin(), entries_in_.end()) * value_.bytes;
  const std::shared_ptr<Hold> hold = budget_.hold();
  return !spilled_ && value_.views.empty() && hold->resize(bytes) ? finish_in_place(hold, checkpoint)
                                                                  : finish_by_ranges(checkpoint);
}

SourcePointer IndexShuffle::finish_in_place(const std::shared_ptr<Hold>& hold, const Checkpoint& checkpoint) const {
  std::array<std::int64_t, partition_count + 1> starts{};
  std::partial_sum(entries_in_.begin(), entries_in_.end(), starts.begin() + 1);
  const std::int64_t pool_bytes = starts.back() * value_.bytes;
  const std::shared_ptr<std::byte> memory = allocate(keys_ * rows_.bytes + pool_bytes);
  auto* rows = reinterpret_cast<RawView*>(memory.get());
  std::byte* pool = memory.get() + keys_ * rows_.bytes;
  tbb::parallel_for(0, range_count(), [&](int range) {
    checkpoint();
    group(range, rows + (std::int64_t{range} << shift_), pool + starts[range] * value_.bytes);
  });
  const Records records{held_under(hold, memory), keys_, {pool, pool + pool_bytes}};
  return std::make_shared<MemorySource>(rows_, records, true, pool_bytes);
}

SourcePointer IndexShuffle::finish_by_ranges(const Checkpoint& checkpoint) const {
  Collector collector(budget_, rows_);
  const int threads = tbb::this_task_arena::max_concurrency();
  prepare_in_order(range_count(), spilled_ ? std::min(threads, 4) : threads + 1, [&](std::int64_t number) {
    checkpoint();
    const auto range = static_cast<int>(number);
    const auto groups =
        std::make_shared<Groups>(Groups{std::vector<RawView>(keys_in(range)), GrowingBytes(budget_.backing())});
    groups->runs = group(range, groups->rows.data(), groups->values.extend(entries_in_[range] * value_.bytes));
    const Records rows{{groups, reinterpret_cast<const std::byte*>(groups->rows.data())}, keys_in(range)};
    return [&collector, rows] { collector.add_all(rows); };
  });
  return collector.finish();
}

}  // namespace yoke
