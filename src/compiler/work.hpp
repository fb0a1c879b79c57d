#pragma once

#include "compiler/compile.hpp"
#include "yoke/profile.hpp"

namespace yoke {

/// For a mean record of the stage, by the conventions in docs/profile.md. A streamed or generated source cannot
/// tell how long its text and sparse rows are, so those of `sample` stand for them.
Work count_work(const Trace& traced, const Stage& stage, const Frame& sample = {});

}  // namespace yoke
