#include "device/regions.hpp"

#include "base/views.hpp"

namespace yoke {
namespace {

using detail::Region;

struct Run {
  std::size_t number;
  std::int64_t first;
  std::int64_t count;
  std::int64_t rows;
  std::int64_t pool_bytes;
};

/// Places the runs' regions from the address `at` on, and moves `at` past them.
std::vector<Region> lay_out(const Stage& stage, const std::vector<Run>& runs, std::int64_t& at) {
  auto take = [&](std::int64_t bytes) { return std::exchange(at, at + round_up(bytes, 8)); };
  std::vector<Region> regions;
  for (const Run& run : runs) {
    const std::int64_t row_bytes = run.rows * stage.emitted->bytes;
    const std::int64_t slots =
        stage.keyed ? power_of_two_above(4 * std::min(run.rows, detail::keys_indexed_per_block)) : 0;
    const std::int64_t rows = take(row_bytes);
    const std::int64_t pool = take(run.pool_bytes);
    regions.push_back({run.first, run.first + run.count, rows, rows, rows + row_bytes, pool, pool + run.pool_bytes,
                       take(8 * slots), slots});
  }
  return regions;
}

}  // namespace

bool RegionLauncher::map(Split& split, const Launch& launch) {
  const std::int64_t row_bytes = std::max<std::int64_t>(stage_.emitted->bytes, 1);
  std::vector<Run> runs;
  for (std::int64_t first = 0; first < split.frame.count; first += split.block_records) {
    const std::int64_t count = std::min(split.block_records, split.frame.count - first);
    runs.push_back({runs.size(), first, count, guess_.rows(count), guess_.pool_bytes(count)});
  }
  split.emitted.assign(runs.size(), {});

  std::int64_t rows = 0;
  std::int64_t pool_bytes = 0;
  while (!runs.empty()) {
    std::int64_t bytes = 0;
    lay_out(stage_, runs, bytes);
    const std::shared_ptr<std::byte> memory = allocate(bytes);
    std::int64_t address = address_of(memory.get());
    std::vector<Region> regions = lay_out(stage_, runs, address);
    if (!launch(regions, {memory.get(), static_cast<std::size_t>(bytes)})) return false;

    auto pointer = [&](std::int64_t place) { return memory.get() + (place - address_of(memory.get())); };
    std::vector<Run> again;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Region& region = regions[i];
      const std::int64_t pool_begin = region.pool_end - runs[i].pool_bytes;
      const Run used{runs[i].number, runs[i].first, runs[i].count, (region.rows - region.rows_begin) / row_bytes,
                     region.pool - pool_begin};
      if (region.rows > region.rows_end || region.pool > region.pool_end) {
        again.push_back(used);
        continue;
      }
      split.emitted[used.number] = {
          {memory, pointer(region.rows_begin)}, used.rows, {pointer(pool_begin), pointer(region.pool)}};
      rows += used.rows;
      pool_bytes += used.pool_bytes;
    }
    runs = std::move(again);
  }
  guess_.learn(split.frame.count, rows, pool_bytes);
  return true;
}

}  // namespace yoke
