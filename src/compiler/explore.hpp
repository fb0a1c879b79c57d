#pragma once

#include "compiler/replay.hpp"

namespace yoke::ir {

/// Replays `functor` once per path and merges the paths into structured code. Throws TraceError.
///
/// A loop's body is traced once, so the result holds only if no plain variable carries anything from one iteration
/// to the next: check it with `verify`.
Function explore(const std::function<void()>& functor, SharedBuffers& shared);

}  // namespace yoke::ir
