#include "compiler/compile.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "base/hash.hpp"
#include "compiler/emit_frame.hpp"
#include "compiler/explore.hpp"
#include "compiler/jam.hpp"
#include "compiler/simplify.hpp"
#include "compiler/soft_double.hpp"
#include "compiler/verify.hpp"
#include "compiler/writer.hpp"
#include "kernels.hpp"
#include "yoke/error.hpp"

namespace yoke {
namespace {

using namespace ir;

/// Arrays live on the stack of a CPU driver's threads.
constexpr std::int64_t private_bytes_limit = 1 << 20;
/// More packets hide more latency, until their arrays no longer fit near the core.
constexpr std::int64_t private_bytes_target = 128 << 10;
constexpr int default_group = 128;

std::uint64_t fingerprint(const Program& program) {
  std::vector<std::int64_t> words;
  for (const Buffer& buffer : program.buffers) words.insert(words.end(), {int(buffer.role), buffer.row_bytes});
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

bool emits_records(const Program& program) { return program.buffers[Buffer::emitted].role == Buffer::Role::Emitted; }

bool lanes_keep_order(const Program& program) { return !emits_records(program) || emits_once(program); }

/// Returns the factor, which is 1 if no loop suits.
int jam(Function& function, const KernelTuning& tuning, bool in_lanes) {
  const int factor = tuning.jam > 0 ? tuning.jam : 4;
  return unroll_and_jam(function, factor, in_lanes) ? factor : 1;
}

struct Widened {
  Lanes lanes;
  WrittenBody body;
  int jam;
};

Widened widen(const Program& program, const KernelTuning& tuning, int vector_width) {
  if (!lanes_keep_order(program)) return {};
  const int width = tuning.lanes > 0 ? tuning.lanes : (is_irregular(program) ? 1 : vector_width);
  // A device with 16 lanes has 32 vector registers; narrower ones have 16.
  const int packets = tuning.packets > 0 ? tuning.packets : (width == 16 ? 4 : 2);
  Function jammed = program.map;
  const int factor = jam(jammed, tuning, true);
  for (Lanes lanes{width, packets}; width > 1 && lanes.packets > 0; lanes.packets /= 2) {
    WrittenBody body = write_body(jammed, program.buffers, lanes);
    if (body.private_bytes <= (lanes.packets > 2 ? private_bytes_target : private_bytes_limit)) {
      return {lanes, body, factor};
    }
  }
  return {};
}

std::vector<Kernel::Argument> arguments_of(const Program& program) {
  using enum Kernel::Argument::Part;
  std::set<Kernel::Argument> used;
  if (emits_records(program)) used = {{Buffer::emitted, Memory}, {Buffer::emitted, Origin}};
  walk(program.map.body, [&](const Statement& s) {
    const auto buffer = static_cast<int>(s.immediate);
    if ((s.op != Op::Load && s.op != Op::Store && s.op != Op::Rows) || buffer <= Buffer::other_table) return;
    used.insert({buffer, s.op == Op::Rows ? Rows : Memory});
    if (program.buffers[buffer].role == Buffer::Role::Pool) used.insert({buffer, Origin});
    if (program.buffers[buffer].role == Buffer::Role::Records) used.insert({buffer, Offset});
  });
  return {used.begin(), used.end()};
}

std::string define_arguments(const Program& program, const std::vector<Kernel::Argument>& arguments) {
  std::string parameters;
  std::string names;
  for (const auto& [buffer, part] : arguments) {
    const bool written = program.buffers[buffer].role == Buffer::Role::Results || buffer == Buffer::emitted;
    const std::array types{written ? "global uchar* restrict" : "global const uchar* restrict", "int", "long", "long"};
    const std::array suffixes{"", "_rows", "_origin", "_offset"};
    const std::string name = buffer_name(buffer) + suffixes[int(part)];
    parameters += fmt::format(", {} {}", types[int(part)], name);
    names += ", " + name;
    // The frame applies the offset, as it passes the buffer on.
    if (part == Kernel::Argument::Part::Memory && program.buffers[buffer].role == Buffer::Role::Records) {
      names += fmt::format(" + {}_offset", name);
    }
  }
  return fmt::format("#define BUFFER_PARAMETERS {}\n#define BUFFERS {}\n", parameters, names);
}

bool uses_double(const Function& function) {
  bool found = false;
  for_each_register(function.body, [&](Reg reg) { found = found || function.registers[reg].type == Type::F64; });
  return found;
}

}  // namespace

Trace trace(const Stage& stage) {
  Trace traced;
  std::vector<Buffer>& buffers = traced.program.buffers;
  buffers.assign(2, {Buffer::Role::Table, stage.slot.bytes});
  if (stage.emitted) buffers[Buffer::emitted] = {Buffer::Role::Emitted, 1};
  for (const Port& port : stage.ports) {
    buffers.push_back({port.source ? Buffer::Role::Records : Buffer::Role::Results, port.layout.bytes});
    buffers.push_back({Buffer::Role::Pool, 1});
  }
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
  auto is_emit = [](const Statement& s) { return s.op == Op::Serial; };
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
  const bool for_cpu = tuning.shape == KernelShape::Cpu;
  const bool needs_double = uses_double(program.map) || uses_double(program.clear) || uses_double(program.merge);
  const bool emulates_double = needs_double && !has_double;
  const Widened widened = for_cpu && !emulates_double ? widen(program, tuning, vector_width) : Widened{};
  const bool in_lanes = widened.lanes.width > 1;

  Function single = program.map;
  const int factor = in_lanes ? widened.jam : jam(single, tuning, false);
  if (emulates_double) {
    for (Function* function : {&single, &program.clear, &program.merge, &program.hash}) lower_doubles(*function);
  }
  const WrittenBody one = write_body(single, program.buffers, {});
  if (one.private_bytes > private_bytes_limit) {
    throw TraceError(fmt::format("the functor's local arrays take {} bytes, and a kernel may have {}",
                                 one.private_bytes, private_bytes_limit));
  }

  Kernel kernel{
      .source = {},
      .arguments = arguments_of(program),
      .tuning = for_cpu ? KernelTuning{tuning.shape, widened.lanes.width, widened.lanes.packets, factor}
                        : KernelTuning{tuning.shape, 0, 0, factor, tuning.group > 0 ? tuning.group : default_group},
      .private_bytes = one.private_bytes + widened.body.private_bytes,
      .emulates_double = emulates_double,
      .emits_records = emits_records(program)};
  std::string& source = kernel.source;
  if (needs_double)
    source += emulates_double ? kernels::soft_double : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  source += define_arguments(program, kernel.arguments);
  if (in_lanes)
    source += fmt::format("#define WIDTH {}\n#define PACKETS {}\n", widened.lanes.width, widened.lanes.packets);
  source += fmt::format("\n{}\n{}", kernels::prelude, in_lanes ? kernels::lanes : "");

  auto add_function = [&](std::string_view head, const std::string& body) {
    source += fmt::format("\nvoid {} {{\n{}}}\n", head, body);
  };
  if (!kernel.emits_records) {
    add_function("clear_slot(long record, global uchar* restrict table)",
                 write_body(program.clear, program.buffers, {}).text);
  }
  if (!kernel.emits_records && !for_cpu) {
    add_function("merge_slot(long record, global uchar* restrict table, global const uchar* restrict other)",
                 write_body(program.merge, program.buffers, {}).text);
  }
  add_function("map_record(MAP_PARAMETERS)", one.text);
  if (in_lanes) add_function("map_lanes(MAP_PARAMETERS)", widened.body.text);
  if (kernel.emits_records) {
    source += '\n' + write_emit_frame(program, for_cpu);
  } else {
    source += fmt::format("\n{}", for_cpu ? kernels::cpu_frame : kernels::gpu_frame);
  }
  return kernel;
}

}  // namespace yoke
