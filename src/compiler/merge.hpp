#pragma once

// Turning a tree of paths back into structured code.

#include "compiler/program.hpp"

namespace yoke::ir {

/// Whether two blocks are the same but for the names of the variables that they declare.
bool equivalent(const Function& function, const Block& a, const Block& b);

/// Code that does `yes` if `condition` holds and `no` otherwise, in which whatever both end with stands once.
Block merge_paths(Function& function, Reg condition, Block yes, Block no);

}  // namespace yoke::ir
