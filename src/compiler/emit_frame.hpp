#pragma once

#include "compiler/program.hpp"

namespace yoke {

/// In the GPU shape a keyed stage sorts its rows by their block and so many bits of their hash. A work-item of the
/// kernel `yoke_merge` then merges a stretch of so many rows.
inline constexpr int sorted_hash_bits = 16;
inline constexpr int merged_stretch = 64;

inline bool is_keyed(const ir::Program& program) { return !program.hash.body.empty(); }

}  // namespace yoke
