#pragma once

#include "compiler/program.hpp"

namespace yoke::ir {

/// Removes the copies and unused values that tracing leaves behind. Afterwards no loop changes its own bounds.
void simplify(Function& function);

}  // namespace yoke::ir
