#include "compiler/emit_frame.hpp"

#include <fmt/format.h>

#include "compiler/writer.hpp"
#include "kernels.hpp"

namespace yoke {

std::string write_emit_frame(const ir::Program& program, bool for_cpu) {
  if (for_cpu || !is_keyed(program)) {
    return fmt::format("{}\n{}", kernels::region, for_cpu ? kernels::cpu_emit_frame : kernels::gpu_emit_frame);
  }
  auto define = [&](std::string_view name, const ir::Function& function) {
    return fmt::format("void {}(MAP_PARAMETERS) {{\n{}}}\n", name, write_body(function, program.buffers, {}).text);
  };
  return fmt::format("#define HASH_BITS {}\n#define STRETCH {}\n\n{}\n{}\n{}\n{}\n{}", sorted_hash_bits, merged_stretch,
                     define("hash_row", program.hash), define("merge_row", program.merge), kernels::region,
                     kernels::gpu_emit_frame, kernels::merge_frame);
}

}  // namespace yoke
