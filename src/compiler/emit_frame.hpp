#pragma once

#include <string>

#include "compiler/program.hpp"

namespace yoke {

/// What follows `map_record` in the source of a stage that emits records.
std::string write_emit_frame(const ir::Program& program, bool for_cpu);

}  // namespace yoke
