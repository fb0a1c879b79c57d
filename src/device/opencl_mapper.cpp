// Running one split on an OpenCL device, in pieces if it does not fit.

#include "base/views.hpp"
#include "device/interleave.hpp"
#include "device/opencl_emits.hpp"
#include "device/opencl_kernel.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

class OpenClMapper final : public Mapper {
 public:
  OpenClMapper(const OpenClKernel& kernel, const Stage& stage, const ir::SharedBuffers& shared)
      : kernel_(kernel),
        device_(kernel.device()),
        stage_(stage),
        emitter_(stage.emitted ? make_emitter(kernel, stage) : nullptr) {
    auto upload = [&] {
      const auto queue = device_.borrow_queue();
      std::vector<Bound> buffers(shared.first_buffer);
      for (const auto& entry : shared.entries) {
        const bool used = kernel.uses(static_cast<int>(buffers.size()));
        buffers.push_back({used ? queue->input({entry.bytes}) : nullptr, static_cast<cl_int>(entry.rows)});
      }
      queue->finish();
      buffers_ = std::move(buffers);
    };
    if (!device_.try_in_room(upload)) keeps_ = !device_.in_all_room("a broadcast", upload);
  }

  Outcome map(Split& split) override {
    return device_.guarded([&] {
      try {
        return map_in_pieces(split);
      } catch (const Recalled&) {
        return Outcome{.recalled = true};
      }
    });
  }

 private:
  struct Tally {
    double kernel_seconds = 0;
    double upload_seconds = 0;
    bool faulted = false;
  };

  /// How much a piece emits is known only by running it, so the size that fits is found by halving.
  Outcome map_in_pieces(Split& split) {
    const Stopwatch watch;
    Tally tally;
    split.emitted.clear();
    for (std::int64_t done = 0; done < split.blocks() && !tally.faulted;) {
      if (split.is_recalled && split.is_recalled()) return {.recalled = true};
      Split piece = piece_of(stage_, split, done, std::min(most_blocks_.load(), split.blocks()));
      auto attempt = [&] {
        const auto queue = device_.borrow_queue();
        queue->is_recalled = split.is_recalled;
        map_piece(*queue, piece, tally);
      };
      piece.recurs = piece.recurs && keeps_;
      if (!device_.try_in_room(attempt)) {
        most_blocks_ = divide_up(piece.blocks(), 2);
        if (piece.blocks() > 1) continue;
        piece.recurs = false;
        if (device_.in_all_room("one block of records", attempt)) keeps_ = false;
      }
      std::ranges::move(piece.emitted, std::back_inserter(split.emitted));
      done += piece.blocks();
    }
    if (device_.shares_memory()) return {.faulted = tally.faulted};
    return {.faulted = tally.faulted,
            .transfer_seconds = watch.seconds() - tally.kernel_seconds,
            .upload_seconds = tally.upload_seconds};
  }

  void map_piece(Queue& queue, Split& piece, Tally& tally) {
    Launch launch{.first = piece.frame.first,
                  .count = piece.frame.count,
                  .block_records = piece.block_records,
                  .keys = stage_.keys,
                  .table_bytes = stage_.table_bytes(),
                  .compute_units = piece.compute_units,
                  .buffers = buffers_};
    std::vector<Queue::Download> outputs;
    auto add_output = [&](std::byte* host, std::int64_t bytes) {
      const std::span memory(host, bytes);
      outputs.push_back({queue.output(memory), memory});
      return outputs.back().from;
    };
    if (!stage_.emitted) launch.tables = add_output(piece.tables.get(), piece.blocks() * stage_.table_bytes());
    for (int port = 0; port < std::ssize(stage_.ports); ++port) {
      const int buffer = Buffer::of_port(port);
      if (!kernel_.uses(buffer)) continue;
      if (stage_.ports[port].source) {
        bind_input(queue, piece, port, launch, tally);
      } else {
        launch.buffers[buffer] = {add_output(piece.frame.rows[port], launch.count * stage_.ports[port].layout.bytes)};
      }
    }

    const auto [faulted, seconds] =
        emitter_ ? emitter_->map(queue, piece, launch, outputs) : kernel_.run(queue, launch, outputs);
    tally.kernel_seconds += seconds;
    tally.faulted = faulted;
  }

  void bind_input(Queue& queue, const Split& piece, int port, Launch& launch, Tally& tally) {
    const Layout& layout = stage_.ports[port].layout;
    const std::optional<DeviceRecords> kept = resident(queue, piece, port, tally);
    const DeviceRecords records = kept ? *kept : upload(queue, layout, piece.inputs[port], tally);
    const std::int64_t skipped = kept ? piece.frame.first - piece.whole->frame.first : 0;
    launch.buffers[Buffer::of_port(port)] = {.memory = records.rows, .offset = skipped * layout.bytes};
    launch.buffers[Buffer::of_port(port) + 1] = {.memory = records.pool, .origin = records.origin};
  }

  /// The device's copy of the whole split, if it has one or room for one.
  std::optional<DeviceRecords> resident(Queue& queue, const Split& piece, int port, Tally& tally) {
    const Layout& layout = stage_.ports[port].layout;
    const SourcePointer& source = stage_.ports[port].source;
    const Records& whole = piece.whole->inputs[port];
    // A CPU device's copies of spilled records would take the memory that spilling was to save.
    const bool is_worth_keeping = source->cached() && (source->in_memory() || device_.info().kind != "cpu") &&
                                  (!device_.shares_memory() || must_pack(layout, whole) || grain(layout) > 0);
    if (!is_worth_keeping) return {};
    if (auto found = device_.resident().find(source, piece.whole->frame); found || !piece.recurs) return found;

    const std::int64_t row_bytes = round_up(whole.count, grain(layout) > 0 ? tile_records : 1) * layout.bytes;
    const std::int64_t pool_bytes = packed_bytes(layout, whole.rows.get(), whole.count);
    if (std::max(row_bytes, pool_bytes) > device_.largest_buffer()) return {};
    try {
      return device_.resident().add(source, piece.whole->frame, row_bytes + pool_bytes,
                                    [&] { return upload(queue, layout, whole, tally); });
    } catch (const NoRoom&) {
      return {};  // other splits have the room now, and a smaller piece would not ask for less
    }
  }

  int grain(const Layout& layout) const { return kernel_.has_gpu_shape() ? grain_of(layout) : 0; }

  bool must_pack(const Layout& layout, const Records& records) const {
    const bool pool_in_reach =
        device_.shares_memory() && !records.pool.empty() && std::ssize(records.pool) <= device_.largest_buffer();
    return !layout.views.empty() && !pool_in_reach;
  }

  /// Waits, so that any queue may use the result.
  DeviceRecords upload(Queue& queue, const Layout& layout, Records records, Tally& tally) const {
    const Stopwatch watch;
    if (must_pack(layout, records)) records = pack(layout, records);
    if (grain(layout) > 0) records = interleave(layout, grain(layout), records);
    const std::span rows(records.rows.get(), records.count * layout.bytes);
    DeviceRecords uploaded{queue.input({rows, records.rows}),
                           layout.views.empty() ? nullptr : queue.input({records.pool, records.rows}),
                           address_of(records.pool.data())};
    queue.finish();
    tally.upload_seconds += watch.seconds();
    return uploaded;
  }

  const OpenClKernel& kernel_;
  OpenClDevice& device_;
  const Stage& stage_;
  std::vector<Bound> buffers_;
  std::unique_ptr<Emitter> emitter_;
  std::atomic<std::int64_t> most_blocks_ = std::numeric_limits<std::int64_t>::max();
  /// False once this job has needed the room of the resident records.
  std::atomic<bool> keeps_ = true;
};

}  // namespace

std::unique_ptr<Mapper> OpenClKernel::bind(const Stage& stage, const ir::SharedBuffers& shared) const {
  return device_.guarded([&] { return std::make_unique<OpenClMapper>(*this, stage, shared); });
}

}  // namespace yoke
