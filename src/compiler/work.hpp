#pragma once

#include "compiler/compile.hpp"
#include "yoke/profile.hpp"

namespace yoke {

/// For a mean record of the stage.
Work count_work(const Trace& traced, const Stage& stage);

}  // namespace yoke
