#include "compiler/compile.hpp"

#include "base/hash.hpp"
#include "compiler/explore.hpp"
#include "compiler/gpu_kernel.hpp"
#include "compiler/kernel_source.hpp"
#include "compiler/simplify.hpp"
#include "compiler/verify.hpp"
#include "kernels.hpp"

namespace yoke {
namespace {

using namespace ir;

/// More packets hide more latency, until their arrays no longer fit near the core.
constexpr std::int64_t private_bytes_target = 128 << 10;

std::uint64_t fingerprint(const Program& program) {
  std::vector<std::int64_t> words{int(program.table)};
  for (const Buffer& buffer : program.buffers)
    words.insert(words.end(), {int(buffer.role), buffer.row_bytes, buffer.grain});
  for (const Function* function : {&program.map, &program.clear, &program.merge, &program.hash}) {
    for (const Register& reg : function->registers) words.insert(words.end(), {int(reg.type), reg.elements});
    walk(function->body, [&](const Statement& s) {
      words.insert(words.end(), {int(s.op), s.result, s.immediate, s.offset, std::ssize(s.body),
                                 std::ssize(s.otherwise), std::ssize(s.operands), std::int64_t(hash_bytes(s.name))});
      words.insert(words.end(), s.operands.begin(), s.operands.end());
    });
    words.push_back(-1);
  }
  return hash_bytes(std::as_bytes(std::span(words)));
}

/// Records of unequal length leave most lanes idle or gathering, and run faster one at a time.
bool is_irregular(const Program& program) {
  return contains(program.map.body, [&](const Statement& s) {
    return s.op == Op::Load && program.buffers[s.immediate].role == Buffer::Role::Pool;
  });
}

bool lanes_keep_order(const Program& program) { return !emits_records(program) || emits_once(program); }

/// Adds `map_lanes` if the functor can have it, and returns the tuning that it has.
KernelTuning add_lanes(KernelSource& source, const Program& program, const KernelTuning& tuning, int vector_width) {
  const KernelTuning scalar{KernelShape::Cpu, 1, 1};
  if (!lanes_keep_order(program) || source.emulates_double()) return scalar;
  const int width = tuning.lanes > 0 ? tuning.lanes : (is_irregular(program) ? 1 : vector_width);
  // A device with 16 lanes has 32 vector registers; narrower ones have 16.
  const int packets = tuning.packets > 0 ? tuning.packets : (width == 16 ? 4 : 2);
  Function jammed = program.map;
  const int factor = jam(jammed, tuning, true);
  for (Lanes lanes{width, packets}; width > 1 && lanes.packets > 0; lanes.packets /= 2) {
    const std::int64_t most_bytes = lanes.packets > 2 ? private_bytes_target : KernelSource::most_private_bytes;
    if (write_body(jammed, program.buffers, {lanes}).private_bytes > most_bytes) continue;
    source.add("map_lanes(MAP_PARAMETERS)", jammed, program.buffers, {lanes});
    return {KernelShape::Cpu, lanes.width, lanes.packets, factor};
  }
  return scalar;
}

Kernel write_cpu_kernel(Program program, const KernelTuning& tuning, int vector_width, bool has_double) {
  for (Buffer& buffer : program.buffers) buffer.grain = 0;
  KernelSource source(program, has_double);
  KernelTuning settled = add_lanes(source, program, tuning, vector_width);
  if (settled.lanes == 1) settled.jam = jam(program.map, tuning, false);
  source.add("map_record(MAP_PARAMETERS)", program.map, program.buffers);
  if (!emits_records(program))
    source.add("clear_slot(long record, global uchar* restrict table)", program.clear, program.buffers);
  Kernel kernel = source.finish(program.buffers, emits_records(program)
                                                     ? fmt::format("{}\n{}", kernels::region, kernels::cpu_emit_frame)
                                                     : std::string(kernels::cpu_frame));
  kernel.tuning = settled;
  return kernel;
}

}  // namespace

Trace trace(const Stage& stage) {
  Trace traced;
  std::vector<Buffer>& buffers = traced.program.buffers;
  buffers.assign(2, {Buffer::Role::Table, stage.slot.bytes});
  if (stage.emitted) buffers[Buffer::emitted] = {Buffer::Role::Emitted, 1};
  for (const Port& port : stage.ports) {
    buffers.push_back({port.source ? Buffer::Role::Records : Buffer::Role::Results, port.layout.bytes,
                       port.source ? grain_of(port.layout) : 0});
    buffers.push_back({Buffer::Role::Pool, 1});
  }
  traced.program.table = table_size(stage);
  traced.shared.first_buffer = static_cast<int>(buffers.size());
  traced.program.map = explore(stage.trace_map, traced.shared);
  traced.program.clear = explore(stage.trace_clear, traced.shared);
  traced.program.merge = explore(stage.trace_merge, traced.shared);
  traced.program.hash = explore(stage.trace_hash, traced.shared);
  for (const auto& entry : traced.shared.entries) buffers.push_back({Buffer::Role::Shared, entry.row_bytes});
  traced.fingerprint = fingerprint(traced.program);
  return traced;
}

bool emits_once(const Program& program) {
  int emits = 0;
  walk(program.map.body,
       [&](const Statement& s) { emits += is_emit(s) || (s.op == Op::Loop && contains(s, is_emit)); });
  return emits <= 1;
}

bool runs_in_lanes(const Program& program) { return !is_irregular(program) && lanes_keep_order(program); }

void verify(Trace& traced, const Stage& stage) {
  ir::verify(traced.program.map, stage.trace_map, traced.shared);
  if (stage.keyed) return;  // its other functions hold none of the user's code that `map` does not
  ir::verify(traced.program.clear, stage.trace_clear, traced.shared);
  ir::verify(traced.program.merge, stage.trace_merge, traced.shared);
}

Kernel write_kernel(Program program, const KernelTuning& tuning, int vector_width, bool has_double) {
  for (Function* function : {&program.map, &program.clear, &program.merge, &program.hash}) simplify(*function);
  return tuning.shape == KernelShape::Cpu ? write_cpu_kernel(std::move(program), tuning, vector_width, has_double)
                                          : write_gpu_kernel(std::move(program), tuning, has_double);
}

}  // namespace yoke
