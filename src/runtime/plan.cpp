#include "runtime/plan.hpp"

#include "base/arithmetic.hpp"

namespace yoke {
namespace {

constexpr std::int64_t mib = 1 << 20;
/// The most records that a kernel takes in one step.
constexpr std::int64_t least_block = 64;
constexpr std::int64_t most_block = 65536;
/// What a piece of a stream, its records and their emits take in memory, roughly.
constexpr std::int64_t piece_bytes = 4 * mib;

/// With its share of the pool.
std::int64_t mean_bytes(const Port& port) {
  return port.layout.bytes +
         (port.source ? port.source->pool_bytes() / std::max<std::int64_t>(port.source->size(), 1) : 0);
}

/// More records together combine better, and fill the shuffle's partitions in longer runs. Text and rows of any length
/// may emit too much for that.
bool wants_long_runs(const Stage& stage) { return stage.keyed && stage.source().layout().views.empty(); }

std::int64_t block_records(const Stage& stage, std::int64_t record_bytes) {
  const std::int64_t size = stage.source().size();
  const std::int64_t most = std::min(power_of_two_below(mib / record_bytes), most_block);
  const std::int64_t balanced =
      wants_long_runs(stage)
          ? std::min(power_of_two_above(std::max(size / 64, std::min<std::int64_t>(size / 16, 1024))), 2 * most)
          : std::min(power_of_two_above(size / 256), most);
  // Clearing and merging a large table must cost little beside mapping the block, yet leave blocks for several threads.
  const std::int64_t table_bytes = std::max<std::int64_t>(stage.table_bytes(), 1);
  // A block is loaded whole, which sets a limit.
  const std::int64_t worth_a_table =
      std::min(power_of_two_above(8 * table_bytes / std::max<std::int64_t>(record_bytes, 16)),
               power_of_two_below(std::max(16 * mib, 2 * table_bytes) / record_bytes));
  const std::int64_t fewest_blocks = std::clamp<std::int64_t>(64 * mib / table_bytes, 2, 16);
  return std::max({least_block, balanced, power_of_two_above(std::min(worth_a_table, size / fewest_blocks))});
}

int clamped(std::int64_t count, int least, int most) {
  return static_cast<int>(std::clamp<std::int64_t>(count, least, most));
}

}  // namespace

Plan plan_job(const Stage& stage, const EngineOptions& options, const Budget& budget, bool results_in_place) {
  const int threads = options.threads;
  const std::int64_t room = budget.in_flight_bytes();
  if (stage.source().size() == Source::streamed) {
    return {1, 1, clamped(room / piece_bytes, 2, 2 * threads + 2), clamped(room / piece_bytes, 2, 2 * threads + 128)};
  }

  std::int64_t record_bytes = 1;
  // What exists only while a record is in flight.
  std::int64_t transient_bytes = 0;
  for (const Port& port : stage.ports) {
    record_bytes = std::max(record_bytes, mean_bytes(port));
    const bool stays =
        port.source ? port.source->in_memory() : port.results != nullptr || (port.is_result() && results_in_place);
    if (!stays) transient_bytes += mean_bytes(port);
  }
  if (stage.emitted || !stage.map)
    transient_bytes += 2 * std::max(record_bytes, stage.emitted ? stage.emitted->bytes : 0);
  const std::int64_t block = block_records(stage, record_bytes);

  // Powers of two let different jobs on one dataset find the same splits resident on a device.
  const std::int64_t block_bytes = 1 + block * transient_bytes + stage.table_bytes();
  const std::int64_t split_bytes = std::min(room / (threads + 2), (transient_bytes == 0     ? 64
                                                                   : wants_long_runs(stage) ? 16
                                                                                            : 8) *
                                                                      mib);
  const std::int64_t wanted =
      std::max(power_of_two_above(stage.source().size() / 8) / block, power_of_two_above(threads));
  std::int64_t blocks = std::min(
      {wanted, power_of_two_below(split_bytes / block_bytes), power_of_two_below(64 * mib / record_bytes / block)});
  // A scan gives a split to one thread, and what that makes of it should still be in the cache when it is committed.
  if (!stage.map && stage.source().in_memory()) blocks = std::min(blocks, divide_up(mib / 4, block * record_bytes));
  if (options.split_records > 0) blocks = divide_up(options.split_records, block);

  // Large tables that wait to be merged would each take fresh pages.
  const bool is_heavy = transient_bytes > 0 || stage.table_bytes() > mib;
  const int most = clamped(room / (blocks * block_bytes), block_bytes > room ? 1 : 2, 256);
  const int if_heavy = stage.table_bytes() > 4 * mib && transient_bytes == 0
                           ? static_cast<int>(divide_up(threads, blocks)) + 1
                           : 2 * threads + 4;
  return {block, blocks * block, std::min(most, is_heavy ? if_heavy : most),
          std::min(most, is_heavy ? 2 * threads + 32 : most)};
}

}  // namespace yoke
