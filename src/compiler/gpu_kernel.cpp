#include "compiler/gpu_kernel.hpp"

#include "compiler/builder.hpp"
#include "compiler/emit_frame.hpp"
#include "compiler/kernel_source.hpp"
#include "compiler/messages.hpp"
#include "compiler/shared_rows.hpp"
#include "compiler/sink.hpp"
#include "compiler/tiles.hpp"
#include "kernels.hpp"

namespace yoke {
namespace {

using namespace ir;
using Part = Kernel::Argument::Part;

constexpr int default_group = 128;
/// Every device has 32 KB, of which a driver takes a little.
constexpr std::int64_t local_memory = 31 << 10;
/// An array stays in registers only if the loops over it are unrolled.
constexpr int most_unrolled = 32;
constexpr Style scalar{.unrolled_trips = most_unrolled};

/// The widest type that rows of this size can be copied in.
std::pair<std::string_view, int> word_for(std::int64_t bytes) {
  if (bytes % 8 == 0) return {"ulong", 8};
  return bytes % 4 == 0 ? std::pair("uint", 4) : std::pair("uchar", 1);
}

class GpuWriter {
 public:
  GpuWriter(Program program, const KernelTuning& tuning, bool has_double)
      : program_(std::move(program)), buffers_(program_.buffers), asked_(tuning), source_(program_, has_double) {
    settled_ = {KernelShape::Gpu, 1, 0, 1, tuning.group > 0 ? tuning.group : default_group};
    plan_.table = program_.table;
  }

  Kernel write_emitting() {
    sink_into_branches(program_.map);
    settled_.jam = jam(program_.map, asked_, false);
    source_.add("map_record(MAP_PARAMETERS)", program_.map, buffers_, scalar);
    const bool keyed = is_keyed(program_);
    if (keyed) {
      source_.define("HASH_BITS", sorted_hash_bits);
      source_.define("STRETCH", merged_stretch);
      source_.add("hash_row(MAP_PARAMETERS)", program_.hash, buffers_);
      source_.add("merge_row(MAP_PARAMETERS)", program_.merge, buffers_);
    }
    return finish(
        fmt::format("{}\n{}\n{}", kernels::region, kernels::gpu_emit_frame, keyed ? kernels::merge_frame : ""));
  }

  Kernel write_combining() {
    const bool sends = plan_.table == TableSize::Group || plan_.table == TableSize::Large;
    if (plan_.table != TableSize::None) add_table();
    if (sends) add_messages();
    sink_into_branches(program_.map);
    if (!add_shared_rows()) add_tiles();
    // Beside a tiled function, this one has only the last few records.
    if (!is_tiled_) settled_.jam = jam(program_.map, asked_, false);
    source_.add("map_record(int item, MAP_PARAMETERS)", program_.map, buffers_, scalar);
    return finish(fmt::format("{}\n{}\n{}", kernels::gpu_chunks, kernels::gpu_map, sends ? kernels::gpu_combine : ""));
  }

 private:
  Kernel finish(std::string_view frame) {
    while (settled_.group > 1 && local_bytes() > local_memory) settled_.group /= 2;
    Kernel kernel = source_.finish(buffers_, frame);
    kernel.tuning = settled_;
    kernel.gpu = plan_;
    return kernel;
  }

  std::int64_t local_bytes() const {
    std::int64_t bytes = plan_.table == TableSize::Item ? (item_table_bytes + 8) * settled_.group : 0;
    for (const auto& [buffer, size] : plan_.locals) bytes += size.fixed + size.per_item * settled_.group;
    return bytes;
  }

  void name_for_frame(std::string_view name, int buffer) {
    source_.define(name, buffer_name(buffer));
    source_.pass({buffer, Part::Memory});
  }

  void add_table() {
    source_.define("HAS_TABLE", 1);
    source_.add("clear_merged(long record, global uchar* restrict table)", program_.clear, buffers_);
    source_.add("merge_slot(long record, global uchar* restrict table, global const uchar* restrict other)",
                program_.merge, buffers_);
    if (plan_.table == TableSize::Large) return;

    buffers_[Buffer::table].is_local = buffers_[Buffer::other_table].is_local = true;
    source_.define("TABLE_SPACE", "local");
    source_.add("clear_slot(long record, local uchar* table)", program_.clear, buffers_);
    if (plan_.table == TableSize::Item) {
      source_.define("OWN_TABLES", 1);
      source_.add("merge_own(long record, local uchar* table, local const uchar* other)", program_.merge, buffers_);
      plan_.rounds_by_group = has_floats(program_.merge);
    } else {
      source_.define("LOCAL_TABLE", 1);
      source_.define("SLOT_BYTES", buffers_[Buffer::table].row_bytes);
      source_.define("SLOT_WORD", word_for(buffers_[Buffer::table].row_bytes).first);
    }
  }

  void add_messages() {
    const Messages messages = send_messages(program_.map, buffers_, !emits_once(program_));
    plan_.messages = {messages.keys, messages.payloads, messages.starts, buffers_[messages.payloads].row_bytes,
                      messages.team};
    name_for_frame("MESSAGE_KEYS", messages.keys);
    name_for_frame("MESSAGE_PAYLOADS", messages.payloads);
    source_.define("PAYLOAD_BYTES", plan_.messages.payload_bytes);
    source_.define("TEAM", messages.team);
    source_.add("combine(long message, long row, int member, MAP_PARAMETERS)", messages.combine, buffers_, scalar);
    if (messages.starts == 0) return;

    // The window travels as the origins of two buffers that have no other use for one.
    source_.define("COUNTED", 1);
    name_for_frame("MESSAGE_STARTS", messages.starts);
    for (const auto& [name, buffer] : {std::pair("window_begin", messages.keys), {"window_end", messages.payloads}}) {
      source_.define(name, buffer_name(buffer) + "_origin");
      source_.pass({buffer, Part::Origin});
    }
    source_.add("count_record(MAP_PARAMETERS)", messages.count, buffers_, scalar);
  }

  bool add_shared_rows() {
    const std::optional<SharedRows> rows = share_rows(program_.map, buffers_);
    if (!rows) return false;
    plan_.rounds_by_group = plan_.rounds_by_group || has_floats(rows->total);
    for (const int buffer : {rows->lengths, rows->shares, rows->totals})
      plan_.locals[buffer] = {0, buffers_[buffer].row_bytes};
    const int list = add_buffer(buffers_, {.role = Buffer::Role::Scratch, .row_bytes = 4, .is_local = true});
    plan_.locals[list] = {4, 4};
    name_for_frame("ROW_LIST", list);
    name_for_frame("ROW_LENGTHS", rows->lengths);
    source_.define("SHARES_ROWS", 1);
    source_.define("SHORTEST_SHARED", 32);
    source_.add("measure_row(int item, MAP_PARAMETERS)", rows->measure, buffers_, scalar);
    source_.add("share_row(int item, int member, int team, MAP_PARAMETERS)", rows->share, buffers_, scalar);
    source_.add("total_row(int item, int owner, int team, MAP_PARAMETERS)", rows->total, buffers_);
    return true;
  }

  void add_tiles() {
    Function tiled = program_.map;
    std::string copies;
    for (const auto& [buffer, broadcast, rows] : tile_broadcasts(tiled, buffers_)) {
      const std::int64_t row_bytes = buffers_[buffer].row_bytes;
      const auto [word, word_bytes] = word_for(row_bytes);
      plan_.locals[buffer] = {rows * row_bytes, 0};
      source_.pass({broadcast, Part::Memory});
      source_.pass({broadcast, Part::Rows});
      copies += fmt::format("COPY_TILE({}, {}, {}, {}, begin, end) ", word, buffer_name(buffer), buffer_name(broadcast),
                            row_bytes / word_bytes);
    }
    is_tiled_ = !copies.empty();
    if (!is_tiled_) return;

    settled_.lanes = source_.emulates_double() || !runs_in_lanes(program_) ? 1
                     : asked_.lanes > 0                                    ? std::min(asked_.lanes, 4)
                                                                           : lanes_for(tiled);
    settled_.jam = jam(tiled, asked_, settled_.lanes > 1);
    source_.include(kernels::gpu_tile);
    source_.define("TILED", 1);
    source_.define("ALIGNED_LANES", 1);
    source_.define("STEP_LANES", settled_.lanes);
    source_.define("LOAD_TILES(begin, end)",
                   fmt::format("barrier(CLK_LOCAL_MEM_FENCE); {}barrier(CLK_LOCAL_MEM_FENCE)", copies));
    source_.add("map_tiled(MAP_PARAMETERS)", tiled, buffers_, {{settled_.lanes, 1}, most_unrolled});
  }

  /// Each value from a tile serves several records of one item, as many as leave their arrays in registers. Arrays that
  /// are in memory anyway set no such limit.
  int lanes_for(const Function& function) const {
    const std::int64_t bytes = write_body(function, buffers_, {}).private_bytes;
    const bool in_memory =
        std::ranges::any_of(function.registers, [](const Register& reg) { return reg.elements > most_unrolled; });
    if (in_memory) return bytes <= 4096 ? 4 : 1;
    return bytes <= 64 ? 4 : bytes <= 128 ? 2 : 1;
  }

  Program program_;
  std::vector<Buffer> buffers_;
  KernelTuning asked_;
  KernelTuning settled_;
  KernelSource source_;
  GpuPlan plan_;
  bool is_tiled_ = false;
};

}  // namespace

Kernel write_gpu_kernel(Program program, const KernelTuning& tuning, bool has_double) {
  const bool emits = emits_records(program);
  GpuWriter writer(std::move(program), tuning, has_double);
  return emits ? writer.write_emitting() : writer.write_combining();
}

}  // namespace yoke
