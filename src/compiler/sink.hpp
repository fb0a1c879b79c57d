#pragma once

#include "compiler/program.hpp"

namespace yoke::ir {

/// Moves each load and computation into the one branch that uses it. A record's members are traced as loaded at once;
/// this leaves unread those of a record that a test has turned away.
void sink_into_branches(Function& function);

}  // namespace yoke::ir
