#pragma once

#include "io/csv_layout.hpp"
#include "io/input.hpp"

namespace yoke::io {

/// The records that `binding` makes of `input`. The notes of each pass begin with `notes`.
StreamSource::Open csv_passes(const Input& input, const CsvBinding& binding,
                              const std::vector<std::string>& notes = {});

}  // namespace yoke::io
