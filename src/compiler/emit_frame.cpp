#include "compiler/emit_frame.hpp"

#include <fmt/format.h>

#include "kernels.hpp"

namespace yoke {

std::string write_emit_frame(const ir::Program& /*program*/, bool /*for_cpu*/) {
  return fmt::format("{}\n{}", kernels::region, kernels::emit_frame);
}

}  // namespace yoke
