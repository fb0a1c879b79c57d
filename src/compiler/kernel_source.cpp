#include "compiler/kernel_source.hpp"

#include <array>

#include "compiler/jam.hpp"
#include "compiler/soft_double.hpp"
#include "kernels.hpp"
#include "yoke/error.hpp"

namespace yoke {
namespace {

using namespace ir;
using Role = Buffer::Role;
using enum Kernel::Argument::Part;

bool uses_double(const Function* function) {
  bool found = false;
  for_each_register(function->body, [&](Reg reg) { found = found || function->registers[reg].type == Type::F64; });
  return found;
}

/// Work-items hand scratch memory to each other across barriers, which `restrict` would hide.
std::string_view pointer_to(const Buffer& buffer) {
  if (buffer.role == Role::Scratch) return buffer.is_local ? "local ulong*" : "global uchar*";
  return buffer.role == Role::Results || buffer.role == Role::Emitted ? "global uchar* restrict"
                                                                      : "global const uchar* restrict";
}

std::string define_arguments(const std::vector<Buffer>& buffers, const std::set<Kernel::Argument>& arguments) {
  std::string parameters;
  std::string names;
  for (const auto& [buffer, part] : arguments) {
    const std::array<std::string_view, 4> types{pointer_to(buffers[buffer]), "int", "long", "long"};
    const std::array suffixes{"", "_rows", "_origin", "_offset"};
    const std::string name = buffer_name(buffer) + suffixes[int(part)];
    parameters += fmt::format(", {} {}", types[int(part)], name);
    names += part == Offset ? ", 0" : ", " + name;
    // The frame applies the offset, as it passes the buffer on.
    if (part == Memory && buffers[buffer].role == Role::Records) names += fmt::format(" + {}_offset", name);
  }
  return fmt::format("#define BUFFER_PARAMETERS {}\n#define BUFFERS {}\n", parameters, names);
}

}  // namespace

KernelSource::KernelSource(const Program& program, bool has_double)
    : needs_double_(
          std::ranges::any_of(std::array{&program.map, &program.clear, &program.merge, &program.hash}, uses_double)),
      emulates_double_(needs_double_ && !has_double) {
  if (emits_records(program)) arguments_ = {{Buffer::emitted, Memory}, {Buffer::emitted, Origin}};
}

void KernelSource::add(std::string_view head, Function function, const std::vector<Buffer>& buffers, Style style) {
  if (emulates_double_) lower_doubles(function);
  const WrittenBody body = write_body(function, buffers, style);
  if (body.private_bytes > most_private_bytes) {
    throw TraceError(fmt::format("the functor's local arrays take {} bytes, and a kernel may have {}",
                                 body.private_bytes, most_private_bytes));
  }
  private_bytes_ += body.private_bytes;
  functions_ += fmt::format("\nvoid {} {{\n{}}}\n", head, body.text);
  if (style.lanes.width > 1) {
    has_lanes_ = true;
    define("WIDTH", style.lanes.width);
    define("PACKETS", style.lanes.packets);
  }
  walk(function.body, [&](const Statement& s) {
    const auto buffer = static_cast<int>(s.immediate);
    if ((s.op != Op::Load && s.op != Op::Store && s.op != Op::Rows) || buffer <= Buffer::other_table) return;
    pass({buffer, s.op == Op::Rows ? Rows : Memory});
    if (buffers[buffer].role == Role::Pool) pass({buffer, Origin});
    if (buffers[buffer].role == Role::Records) pass({buffer, Offset});
  });
}

Kernel KernelSource::finish(const std::vector<Buffer>& buffers, std::string_view frame) const {
  const std::string_view doubles = emulates_double_ ? kernels::soft_double
                                   : needs_double_  ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                                    : "";
  return {.source = fmt::format("{}{}{}\n{}\n{}{}\n{}", doubles, define_arguments(buffers, arguments_), definitions_,
                                kernels::prelude, has_lanes_ ? kernels::lanes : "", functions_, frame),
          .arguments = {arguments_.begin(), arguments_.end()},
          .tuning = {},
          .private_bytes = private_bytes_,
          .emulates_double = emulates_double_,
          .emits_records = buffers[Buffer::emitted].role == Role::Emitted};
}

int jam(Function& function, const KernelTuning& tuning, bool in_lanes) {
  const int factor = tuning.jam > 0 ? tuning.jam : 4;
  return unroll_and_jam(function, factor, in_lanes) ? factor : 1;
}

}  // namespace yoke
