#pragma once

// Double precision on devices that have none.

#include "compiler/program.hpp"

namespace yoke::ir {

/// Turns each double into its bits in a 64-bit integer, and each operation on it into a call into
/// kernels/soft_double.cl. Those calls are scalar and hide what they compute, so this is the last pass, and the result
/// cannot run in lanes. Throws TraceError for a math function that is not exact.
void lower_doubles(Function& function);

}  // namespace yoke::ir
