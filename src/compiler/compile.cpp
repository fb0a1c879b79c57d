#include "compiler/compile.hpp"

#include <fmt/format.h>

#include <set>

#include "compiler/explore.hpp"
#include "compiler/jam.hpp"
#include "compiler/simplify.hpp"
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

Function trace_function(const std::function<void()>& functor, SharedBuffers& shared) {
  Function function = explore(functor, shared);
  verify(function, functor, shared);
  simplify(function);
  return function;
}

/// Records of unequal length leave most lanes idle or gathering, and run faster one at a time.
bool is_irregular(const Program& program) {
  return contains(program.map.body, [&](const Statement& s) {
    return s.op == Op::Load && program.buffers[s.immediate].role == Buffer::Role::Pool;
  });
}

struct Widened {
  Lanes lanes;
  WrittenBody body;
};

Widened widen(const Program& program, const KernelTuning& tuning, int vector_width) {
  const int width = tuning.lanes > 0 ? tuning.lanes : (is_irregular(program) ? 1 : vector_width);
  // A device with 16 lanes has 32 vector registers; narrower ones have 16.
  const int packets = tuning.packets > 0 ? tuning.packets : (width == 16 ? 4 : 2);
  Function jammed = program.map;
  unroll_and_jam(jammed, tuning.jam > 0 ? tuning.jam : 4, true);
  for (Lanes lanes{width, packets}; width > 1 && lanes.packets > 0; lanes.packets /= 2) {
    WrittenBody body = write_body(jammed, program.buffers, lanes);
    if (body.private_bytes <= (lanes.packets > 2 ? private_bytes_target : private_bytes_limit)) return {lanes, body};
  }
  return {};
}

std::vector<Kernel::Argument> arguments_of(const Program& program) {
  std::set<std::pair<int, bool>> used;
  walk(program.map.body, [&](const Statement& s) {
    const bool names_buffer = s.op == Op::Load || s.op == Op::Store || s.op == Op::Rows;
    if (names_buffer && s.immediate > Buffer::other_table) used.emplace(s.immediate, s.op == Op::Rows);
  });
  std::vector<Kernel::Argument> arguments;
  arguments.reserve(used.size());
  for (const auto& [buffer, rows] : used) arguments.push_back({buffer, rows});
  return arguments;
}

std::string define_arguments(const Program& program, const std::vector<Kernel::Argument>& arguments) {
  std::string parameters;
  std::string names;
  for (const auto& [buffer, rows] : arguments) {
    const std::string name = buffer_name(buffer) + (rows ? "_rows" : "");
    const bool written = program.buffers[buffer].role == Buffer::Role::Results;
    parameters += rows ? ", int " : written ? ", global uchar* restrict " : ", global const uchar* restrict ";
    parameters += name;
    names += ", " + name;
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
  if (!stage.trace_map) {
    throw TraceError("the functor or its combiner takes yoke::HostContext or plain types: to run it on a device, "
                     "declare every parameter as auto");
  }
  Trace traced;
  std::vector<Buffer>& buffers = traced.program.buffers;
  buffers.assign(2, {Buffer::Role::Table, stage.slot.bytes});
  for (const Port& port : stage.ports) {
    buffers.push_back({port.source ? Buffer::Role::Records : Buffer::Role::Results, port.layout.bytes});
    buffers.push_back({Buffer::Role::Pool, 1});
  }
  traced.shared.first_buffer = static_cast<int>(buffers.size());
  traced.program.map = trace_function(stage.trace_map, traced.shared);
  traced.program.clear = trace_function(stage.trace_clear, traced.shared);
  traced.program.merge = trace_function(stage.trace_merge, traced.shared);
  for (const auto& entry : traced.shared.entries) buffers.push_back({Buffer::Role::Shared, entry.row_bytes});
  return traced;
}

Kernel write_kernel(const Program& program, const KernelTuning& tuning, int vector_width) {
  const bool for_cpu = tuning.shape == KernelShape::Cpu;
  const Widened widened = for_cpu ? widen(program, tuning, vector_width) : Widened{};
  const bool in_lanes = widened.lanes.width > 1;

  Function single = program.map;
  if (!in_lanes) unroll_and_jam(single, tuning.jam > 0 ? tuning.jam : 4, false);
  const WrittenBody one = write_body(single, program.buffers, {});
  if (one.private_bytes > private_bytes_limit) {
    throw TraceError(fmt::format("the functor's local arrays take {} bytes, and a kernel may have {}", one.private_bytes,
                                 private_bytes_limit));
  }

  Kernel kernel{.source = {},
                .arguments = arguments_of(program),
                .shape = tuning.shape,
                .lanes = widened.lanes.count(),
                .private_bytes = one.private_bytes + widened.body.private_bytes,
                .uses_double = uses_double(program.map) || uses_double(program.merge)};
  std::string& source = kernel.source;
  if (kernel.uses_double) source += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  source += define_arguments(program, kernel.arguments);
  if (in_lanes) source += fmt::format("#define WIDTH {}\n#define PACKETS {}\n", widened.lanes.width, widened.lanes.packets);
  source += fmt::format("\n{}\n{}", kernels::prelude, in_lanes ? kernels::lanes : "");

  auto add_function = [&](std::string_view head, const std::string& body) {
    source += fmt::format("\nvoid {} {{\n{}}}\n", head, body);
  };
  add_function("clear_slot(long record, global uchar* restrict table)",
               write_body(program.clear, program.buffers, {}).text);
  if (!for_cpu) {
    add_function("merge_slot(long record, global uchar* restrict table, global const uchar* restrict other)",
                 write_body(program.merge, program.buffers, {}).text);
  }
  add_function("map_record(MAP_PARAMETERS)", one.text);
  if (in_lanes) add_function("map_lanes(MAP_PARAMETERS)", widened.body.text);
  source += fmt::format("\n{}", for_cpu ? kernels::cpu_frame : kernels::gpu_frame);
  return kernel;
}

}  // namespace yoke
