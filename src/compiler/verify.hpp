#pragma once

#include "compiler/replay.hpp"

namespace yoke::ir {

/// Checks that `function` does what `functor` does when loops really repeat, and throws TraceError if it does not.
///
/// Both are run along the same branches and trip counts with every operation replaced by a hash of its operands, and
/// must make the same decisions and stores. Each loop is tried at 0, 1, 2 and random trip counts, and at its real one
/// where that is known. An arm that none of those runs has taken is then steered to.
void verify(const Function& function, const std::function<void()>& functor, SharedBuffers& shared);

}  // namespace yoke::ir
