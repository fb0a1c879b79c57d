// The steps of a stage that emits records, in the GPU shape. Only totals reach the host before the last.
//
//   map     each short run of records into its region, and again those that overflowed
//   list    the rows of all regions, by a scan of their counts
//   sort    their numbers, if the stage has keys: by dense key, or by block and hash
//   merge   rows of one hashed key, in place
//   gather  the rows that are left, with their pools, into one buffer without gaps
//
// Rows of hashed keys are gathered in the order of their emits, not of the sort.

#include "device/gpu_emitter.hpp"

#include "base/views.hpp"
#include "compiler/emit_frame.hpp"
#include "device/regions.hpp"

namespace yoke {
namespace {

/// As kernels/gpu_emit_frame.cl declares it.
struct Plan {
  cl_long records;
  cl_long run_records;
  cl_long block_runs;
  cl_long row_bytes;
  cl_long index_bytes;
  cl_long guessed_rows;
  cl_long guessed_pool;
  cl_long guessed_room = 0;
  /// The place 0 stands for none in an index.
  cl_long first_place = 8;
  cl_int is_second = 0;
  cl_int is_same_buffer = 0;
  cl_uint overflowed = 0;
  cl_uint pool_words = 0;

  std::int64_t runs() const { return divide_up(records, run_records); }
};

/// Three slots for each row leave an index at most two thirds full, once it is cut to a power of two.
constexpr std::int64_t index_bytes_per_row = 24;

/// Short runs give a GPU its many work-items; longer ones spend less on regions. Their length depends on the block
/// alone, and divides it, so that no result depends on the splits.
std::int64_t run_records_of(std::int64_t block_records) {
  return std::min<std::int64_t>(power_of_two_below(block_records / 2048), 16);
}

/// Points a row's views at its share of the pool, which store_deep filled in this order. Returns the end of that share.
std::byte* point_views(const Layout& layout, std::byte* row, std::byte* pool) {
  for (const Layout::View& view : layout.views) {
    const Layout& element = *view.element;
    const int size = view_at(row, view).size;
    std::byte* const elements = std::exchange(pool, pool + round_up(size * element.bytes, 8));
    std::memcpy(row + view.offset, &elements, sizeof elements);
    for (int i = 0; i < size && !element.views.empty(); ++i) {
      pool = point_views(element, elements + i * element.bytes, pool);
    }
  }
  return pool;
}

Launch merge_launch(Launch launch, const BuildingBlocks::Rows& rows, const BuildingBlocks::Pairs& sorted,
                    cl_long block_runs) {
  launch.kernel = "yoke_merge";
  launch.count = rows.count;
  launch.per_item = merged_stretch;
  launch.frame = {block_runs, sorted.keys, sorted.payloads, rows.places, rows.targets, rows.pool_starts};
  launch.can_replay = false;
  return launch;
}

class GpuEmitter final : public Emitter {
 public:
  GpuEmitter(const OpenClKernel& kernel, const Stage& stage)
      : kernel_(kernel), device_(kernel.device()), blocks_(device_.blocks()), stage_(stage), layout_(*stage.emitted) {}

  OpenClKernel::Ran map(Queue& queue, Split& piece, Launch launch,
                        const std::vector<Queue::Download>& outputs) override {
    const double before = queue.seconds_run();
    if (stage_.keyed && piece.blocks() > std::int64_t{1} << (32 - sorted_hash_bits)) throw NoRoom{piece.frame.count};
    Plan plan = plan_of(piece);
    const std::optional<BuildingBlocks::Regions> regions = fill_regions(queue, plan, launch, outputs);
    piece.emitted.clear();
    if (regions && regions->rows > 0) piece.emitted = {take_rows(queue, *regions, launch, plan.block_runs)};
    return {!regions, queue.seconds_run() - before};
  }

 private:
  Plan plan_of(const Split& piece) const {
    const std::int64_t run_records = run_records_of(piece.block_records);
    Plan plan{.records = piece.frame.count,
              .run_records = run_records,
              .block_runs = divide_up(piece.block_records, run_records),
              .row_bytes = std::max<std::int64_t>(layout_.bytes, 1),
              .index_bytes = stage_.keyed ? index_bytes_per_row : 0,
              .guessed_rows = guess_.rows(run_records),
              .guessed_pool = round_up(guess_.pool_bytes(run_records), 8)};
    plan.guessed_room = round_up(plan.guessed_rows * (plan.row_bytes + plan.index_bytes) + plan.guessed_pool, 8);
    return plan;
  }

  /// Gives nothing if a record faulted. Leaves the regions' memory bound in `launch`.
  std::optional<BuildingBlocks::Regions> fill_regions(Queue& queue, const Plan& first, Launch& launch,
                                                      const std::vector<Queue::Download>& outputs) {
    const std::int64_t runs = launch.count = first.runs();
    const std::int64_t guessed_bytes = first.first_place + runs * first.guessed_room;
    const DeviceBuffer rooms = device_.allocate(4 * (runs + 1));
    const DeviceBuffer starts = device_.allocate(4 * (runs + 1));
    launch.tables = device_.allocate(runs * std::int64_t{sizeof(detail::Region)});
    DeviceBuffer& memory = launch.buffers[Buffer::emitted].memory;
    memory = device_.allocate(guessed_bytes + with_margin(moved_per_record_, first.records));

    Plan ended = first;
    auto run = [&](const Plan at_launch, std::vector<Queue::Download> downloads) {
      const DeviceBuffer plan = queue.copy_of(std::as_bytes(std::span(&at_launch, 1)));
      downloads.push_back({plan, std::as_writable_bytes(std::span(&ended, 1))});
      launch.frame = {plan, rooms, starts};
      launch.can_replay = at_launch.is_second == 0;
      return !kernel_.run(queue, launch, std::move(downloads)).faulted;
    };
    if (!run(first, outputs)) return {};

    const std::int64_t moved_bytes = ended.overflowed != 0 ? 8 * blocks_.scan(queue, rooms, runs) : 0;
    if (moved_bytes > 0) {
      Plan second = first;
      second.is_second = 1;
      if (guessed_bytes + moved_bytes <= memory->bytes) {
        second.is_same_buffer = 1;
        second.pool_words = ended.pool_words;
      } else {
        memory = nullptr;
        memory = device_.allocate(guessed_bytes + moved_bytes);
      }
      // A run that overflows the room that it asked for has not done the same twice.
      if (!run(second, {}) || ended.overflowed != 0) return {};
    }

    const std::int64_t rows = blocks_.scan(queue, starts, runs);
    guess_.learn(first.records, rows, std::int64_t{8} * ended.pool_words);
    moved_per_record_ = static_cast<double>(moved_bytes) / static_cast<double>(first.records);
    return BuildingBlocks::Regions{runs, rows, launch.tables, starts, memory};
  }

  Records take_rows(Queue& queue, const BuildingBlocks::Regions& regions, Launch launch,
                    std::int64_t block_runs) const {
    const std::int64_t count = regions.rows;
    auto per_row = [&](bool is_needed) { return is_needed ? device_.allocate(4 * (count + 1)) : nullptr; };
    const bool has_views = !layout_.views.empty();
    const bool is_sorted = stage_.keyed || stage_.emits_indexed();
    BuildingBlocks::Rows rows{.count = count,
                              .bytes = layout_.bytes,
                              .view_at = has_views ? layout_.views.front().offset : 0,
                              .memory = regions.memory,
                              .places = device_.allocate(8 * count),
                              .pool_starts = per_row(has_views)};
    BuildingBlocks::Pairs pairs{count, per_row(is_sorted), per_row(is_sorted)};
    blocks_.list_rows(queue, regions, rows, pairs);

    std::int64_t kept = count;
    if (stage_.keyed) {
      blocks_.sort(queue, pairs, sorted_hash_bits + bits_for(divide_up(regions.runs, block_runs)));
      rows.targets = per_row(true);
      launch.first = regions.runs;
      launch.tables = regions.starts;
      kernel_.run(queue, merge_launch(launch, rows, pairs, block_runs), {});
      kept = blocks_.scan(queue, rows.targets, count);
    } else if (is_sorted) {
      blocks_.sort(queue, pairs, bits_for(stage_.keys));
      rows.order = pairs.payloads;
    }
    pairs = {};
    return download(queue, rows, kept, has_views ? 8 * blocks_.scan(queue, rows.pool_starts, count) : 0);
  }

  Records download(Queue& queue, const BuildingBlocks::Rows& rows, std::int64_t kept, std::int64_t pool_bytes) const {
    const std::int64_t pool_at = kept * layout_.bytes;  // a multiple of 8 if there is a pool
    const std::shared_ptr<std::byte> memory = allocate(pool_at + pool_bytes);
    const std::span all(memory.get(), pool_at + pool_bytes);
    blocks_.gather_rows(queue, rows, kept, all);

    const std::span pool = all.subspan(pool_at);
    for (std::byte* row = all.data(); row != pool.data() && !layout_.views.empty(); row += layout_.bytes) {
      cl_uint start = 0;
      std::memcpy(&start, row + rows.view_at, sizeof start);
      point_views(layout_, row, pool.data() + std::int64_t{8} * start);
    }
    return {memory, kept, pool};
  }

  static int bits_for(std::int64_t values) { return std::bit_width<std::uint64_t>(values - 1); }

  const OpenClKernel& kernel_;
  OpenClDevice& device_;
  const BuildingBlocks& blocks_;
  const Stage& stage_;
  const Layout& layout_;
  RoomGuess guess_;
  /// The room of the runs that overflowed.
  std::atomic<double> moved_per_record_ = 0;
};

}  // namespace

std::unique_ptr<Emitter> make_gpu_emitter(const OpenClKernel& kernel, const Stage& stage) {
  return std::make_unique<GpuEmitter>(kernel, stage);
}

std::vector<Launch> idle_gpu_emit_launches(const ir::Program& program) {
  std::vector<Launch> launches{{.frame = {nullptr, nullptr, nullptr}}};
  if (is_keyed(program)) launches.push_back(merge_launch({}, {}, {}, 1));
  return launches;
}

}  // namespace yoke
