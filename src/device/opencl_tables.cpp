// The launches of a stage that emits no records, in the GPU shape.

#include "device/opencl_tables.hpp"

#include <bit>

namespace yoke {
namespace {

/// As kernels/gpu_combine.cl has it, for each team.
constexpr std::int64_t mask_bytes = 64;
constexpr std::int64_t most_window_bytes = 256 << 20;

class TableLaunch {
 public:
  TableLaunch(const OpenClKernel& kernel, Queue& queue, Launch launch, DeviceBuffer control)
      : kernel_(kernel),
        device_(kernel.device()),
        plan_(kernel.gpu_plan()),
        queue_(queue),
        launch_(std::move(launch)),
        control_(std::move(control)),
        items_(kernel.tuning().group),
        blocks_(divide_up(launch_.count, launch_.block_records)),
        chunk_records_(std::min(launch_.block_records, chunk_for_table())),
        per_block_(divide_up(launch_.block_records, chunk_records_)) {
    launch_.buffers.resize(
        std::max<std::size_t>({launch_.buffers.size(), plan_.messages.payloads + 1UL, plan_.messages.starts + 1UL}));
    const bool has_own_tables = plan_.table != TableSize::None && per_block_ > 1;
    chunk_tables_ = has_own_tables ? device_.allocate(blocks_ * per_block_ * launch_.table_bytes) : launch_.tables;
  }

  void run(std::span<const Queue::Download> downloads) {
    if (plan_.table == TableSize::Large) add_merge(0);
    if (plan_.table == TableSize::None || plan_.table == TableSize::Item) {
      add_map();
    } else if (plan_.messages.starts == 0) {
      make_room(launch_.count);
      send_and_combine(launch_.count, false);
    } else {
      send_in_windows();
    }
    const bool fills_chunks = plan_.table == TableSize::Item || plan_.table == TableSize::Group;
    if (fills_chunks && (per_block_ > 1 || launch_.count == 0)) add_merge(per_block_);
    queue_.run(calls_, downloads);
  }

 private:
  /// It depends on the stage alone, so no result depends on the splits. Clearing and merging the table must cost little
  /// beside the chunk's records.
  std::int64_t chunk_for_table() const {
    if (plan_.table == TableSize::Item) return 2048;
    if (plan_.table == TableSize::Group)
      return std::max<std::int64_t>(power_of_two_above(launch_.table_bytes / 16), 1024);
    return launch_.block_records;
  }

  /// A GPU balances groups best if it is given them all.
  Call& add_call(const char* name, std::int64_t groups) {
    if (launch_.compute_units > 0 || device_.info().kind == "cpu")
      groups = std::min(groups, device_.groups(launch_.compute_units));
    return calls_.emplace_back(
        Call{kernel_.program(), name, std::clamp<std::int64_t>(groups, 1, 1 << 22) * items_, items_, {}, can_replay_});
  }

  Call& add_framed(const char* name, std::int64_t groups, std::int64_t block_records, std::int64_t chunk_records) {
    const std::int64_t chunks = divide_up(launch_.count, block_records) * divide_up(block_records, chunk_records);
    Call& call = add_call(name, groups);
    call.arguments = {cl_long{launch_.first},
                      cl_long{launch_.count},
                      cl_long{block_records},
                      cl_long{chunk_records},
                      cl_long{chunks},
                      chunk_tables_,
                      cl_long{launch_.table_bytes},
                      static_cast<cl_int>(launch_.keys),
                      control_};
    kernel_.pass_buffers(launch_, call, std::string_view(name) == "yoke_map");
    return call;
  }

  void add_map() {
    if (plan_.table == TableSize::Item) {
      add_framed("yoke_map", blocks_ * per_block_, launch_.block_records, chunk_records_)
          .arguments.emplace_back(LocalBytes{8 * (divide_up(launch_.table_bytes, 8) | 1) * items_});
      return;
    }
    const std::int64_t step = items_ * kernel_.tuning().lanes;
    add_framed("yoke_map", divide_up(launch_.count, step), std::max<std::int64_t>(launch_.count, 1), step)
        .arguments.emplace_back(LocalBytes{8});
  }

  void add_merge(std::int64_t chunks_per_block) {
    add_call("yoke_merge", divide_up(blocks_ * launch_.keys, items_)).arguments = {
        launch_.tables,
        cl_long{launch_.table_bytes},
        static_cast<cl_int>(launch_.keys),
        cl_long{blocks_},
        chunks_per_block > 0 && per_block_ > 1 ? chunk_tables_ : nullptr,
        cl_long{chunks_per_block}};
  }

  void make_room(std::int64_t messages) {
    launch_.buffers[plan_.messages.keys].memory = device_.allocate(4 * messages);
    launch_.buffers[plan_.messages.payloads].memory = device_.allocate(plan_.messages.payload_bytes * messages);
  }

  void flush() {
    queue_.run(std::exchange(calls_, {}));
    can_replay_ = false;
  }

  /// However many messages the records send, only a window of them is in memory at a time.
  void send_in_windows() {
    const DeviceBuffer starts = launch_.buffers[plan_.messages.starts].memory =
        device_.allocate(4 * (launch_.count + 1));
    add_framed("yoke_count", divide_up(launch_.count, items_), launch_.block_records, chunk_records_);
    flush();
    const std::int64_t messages = device_.blocks().scan(queue_, starts, launch_.count);
    // Sorting takes four more words for each.
    const std::int64_t room =
        std::min(most_window_bytes, device_.largest_buffer() / 4) / (plan_.messages.payload_bytes + 20);
    const std::int64_t window = std::clamp<std::int64_t>(messages, 1, std::max<std::int64_t>(room, 1));
    make_room(window);
    for (std::int64_t begin = 0; begin == 0 || begin < messages; begin += window) {
      const std::int64_t end = std::min(begin + window, messages);
      launch_.buffers[plan_.messages.keys].origin = begin;
      launch_.buffers[plan_.messages.payloads].origin = end;
      send_and_combine(end - begin, begin > 0);
      if (end < messages) flush();
    }
  }

  void send_and_combine(std::int64_t messages, bool resumes) {
    add_map();
    if (plan_.table == TableSize::Group) return add_slices(resumes);
    flush();
    DeviceBuffer& keys = launch_.buffers[plan_.messages.keys].memory;
    BuildingBlocks::Pairs pairs{messages, keys, nullptr};
    device_.blocks().sort(queue_, pairs, std::bit_width(static_cast<std::uint64_t>(launch_.keys) | 1));
    Call& call = add_framed("yoke_combine", divide_up(messages * plan_.messages.team, items_), launch_.block_records,
                            chunk_records_);
    call.arguments.insert(call.arguments.end(), {cl_long{messages}, pairs.keys, pairs.payloads});
  }

  /// More slices than must be give more groups, as long as each has keys for all of its teams.
  void add_slices(bool resumes) {
    const std::int64_t teams = std::max<std::int64_t>(items_ / plan_.messages.team, 1);
    const std::int64_t slot_bytes = launch_.table_bytes / std::max<std::int64_t>(launch_.keys, 1);
    const std::int64_t chunks = blocks_ * per_block_;
    std::int64_t slices = 1;
    auto rows = [&] { return divide_up(launch_.keys, slices); };
    while (rows() * slot_bytes > slice_bytes || (chunks * slices < device_.groups(0) && rows() > teams)) slices *= 2;
    Call& call = add_framed("yoke_combine", chunks * slices, launch_.block_records, chunk_records_);
    call.arguments.insert(call.arguments.end(),
                          {static_cast<cl_int>(slices), cl_int{resumes ? 1 : 0},
                           LocalBytes{std::max<std::int64_t>(rows() * slot_bytes, 8)}, LocalBytes{teams * mask_bytes}});
  }

  const OpenClKernel& kernel_;
  OpenClDevice& device_;
  const GpuPlan& plan_;
  Queue& queue_;
  Launch launch_;
  DeviceBuffer control_;
  std::int64_t items_;
  std::int64_t blocks_;
  std::int64_t chunk_records_;
  std::int64_t per_block_;
  DeviceBuffer chunk_tables_;
  std::vector<Call> calls_;
  bool can_replay_ = true;
};

}  // namespace

void run_gpu_tables(const OpenClKernel& kernel, Queue& queue, Launch launch, const DeviceBuffer& control,
                    std::span<const Queue::Download> downloads) {
  TableLaunch(kernel, queue, std::move(launch), control).run(downloads);
}

}  // namespace yoke
