#pragma once

#include <cstdint>
#include <functional>

#include "io/input.hpp"
#include "yoke/io/labelled.hpp"

namespace yoke::io {

/// Sees each row, from many threads at once, and may throw LineError at the line that it is given.
using RowCheck = std::function<void(const LabelledRow&, std::int64_t line)>;

/// A LabelledRow for each line of LIBSVM text.
StreamSource::Open libsvm_passes(const Input& files, const RowCheck& check);

}  // namespace yoke::io
