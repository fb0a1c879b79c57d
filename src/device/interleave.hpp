#pragma once

#include "yoke/records.hpp"

namespace yoke {

/// The records' rows in the tiles of compiler/gpu_plan.hpp, with the last tile filled up. Their pool stays where it is.
Records interleave(const Layout& layout, int grain, const Records& records);

}  // namespace yoke
