#pragma once

#include <cstddef>

namespace yoke::io {

// docs/formats.md states these.
constexpr std::size_t max_record_bytes = std::size_t{64} << 20;
constexpr int max_columns = 1 << 20;

}  // namespace yoke::io
