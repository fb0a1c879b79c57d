#pragma once

#include "compiler/compile.hpp"
#include "yoke/profile.hpp"

namespace yoke {

/// For a mean record of the stage, by the conventions in docs/profile.md. A streamed or generated source cannot
/// tell how long its text and sparse rows are, so those of `sample` stand for them.
Work count_work(const Trace& traced, const Stage& stage, const Frame& sample = {});

/// The least time in which a device with these ceilings does the operations, and moves the bytes.
double computing_seconds(const Work& work, const Ceilings& ceilings);
double moving_seconds(const Work& work, const Ceilings& ceilings);

}  // namespace yoke
