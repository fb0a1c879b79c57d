#pragma once

#include "compiler/compile.hpp"

namespace yoke {

/// The settled tunings one step from that of `kernel`, which was written from `program`. Each gives another kernel or
/// launch with the same bits in its result, and changes no choice that `fixed` makes.
std::vector<KernelTuning> neighbours_of(const ir::Program& program, const Kernel& kernel, const KernelTuning& fixed,
                                        int vector_width);

}  // namespace yoke
