#include "runtime/plan.hpp"

#include "base/arithmetic.hpp"

namespace yoke {
namespace {

constexpr std::int64_t mib = 1 << 20;
/// The most records that a kernel takes in one step.
constexpr std::int64_t least_block = 64;

std::int64_t block_records(const Stage& stage, std::int64_t record_bytes) {
  const std::int64_t balanced =
      std::min({power_of_two_above(stage.size() / 256), power_of_two_below(8 * mib / record_bytes), 64 * mib / 1024});
  // Clearing and merging a large table must cost little beside mapping the block, yet leave blocks for several threads.
  const std::int64_t table_bytes = std::max<std::int64_t>(stage.table_bytes(), 1);
  const std::int64_t worth_a_table = 8 * table_bytes / std::max<std::int64_t>(record_bytes, 64);
  const std::int64_t fewest_blocks = std::clamp<std::int64_t>(64 * mib / table_bytes, 2, 16);
  return std::max({least_block, balanced, power_of_two_above(std::min(worth_a_table, stage.size() / fewest_blocks))});
}

}  // namespace

Plan plan_job(const Stage& stage, const EngineOptions& options) {
  std::int64_t record_bytes = 1;
  std::int64_t loaded_bytes = 0;
  for (const Port& port : stage.ports) {
    record_bytes = std::max(record_bytes, port.layout.bytes);
    if (port.source && !port.source->in_memory()) loaded_bytes += port.layout.bytes;
  }
  const std::int64_t block = block_records(stage, record_bytes);

  // Powers of two let different jobs on one dataset find the same splits resident on a device.
  const std::int64_t largest = power_of_two_below((loaded_bytes > 0 ? 16 : 64) * mib / record_bytes);
  const std::int64_t for_all_threads = block * power_of_two_above(options.threads);
  std::int64_t split =
      std::max(std::min(std::max(power_of_two_above(stage.size() / 8), for_all_threads), largest), block);
  if (options.split_records > 0) split = round_up(options.split_records, block);

  const std::int64_t split_bytes = 1 + split * loaded_bytes + split / block * stage.table_bytes();
  const std::int64_t room = (loaded_bytes > 0 ? 16 * mib * (options.threads + 2) : 256 * mib) / split_bytes;
  return {block, split, static_cast<int>(std::clamp<std::int64_t>(room, 2, 256))};
}

}  // namespace yoke
