#pragma once

#include "compiler/program.hpp"

namespace yoke::ir {

/// Unroll-and-jam: where a loop holds one inner loop and its iterations are independent up to that loop's end, runs
/// `factor` of them through a single copy of it. They then share its loads and overlap their arithmetic. No result
/// changes: each iteration's operations keep their order. Returns whether it found such a loop.
bool unroll_and_jam(Function& function, int factor, bool in_lanes);

}  // namespace yoke::ir
