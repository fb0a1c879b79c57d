#pragma once

#include <cstddef>
#include <memory>

namespace yoke {

/// Uninitialised memory, aligned for any OpenCL device. Large blocks ask for huge pages and cost nothing until touched.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

}  // namespace yoke
