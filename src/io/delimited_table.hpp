#pragma once

#include <functional>

#include "io/input.hpp"
#include "io/row_parser.hpp"
#include "yoke/io/notes.hpp"
#include "yoke/source.hpp"

namespace yoke::io {

/// The layout of the first part that has a row of numbers. Throws InputError if none does.
TableLayout find_table_layout(const Input& files, const TableInput& input,
                              const std::optional<LabelChoice>& label = {});

/// Makes one record of each row. It runs in parallel, and the rows' labels do not outlive it.
using RowConverter = std::function<Records(const ParsedRows&)>;

/// The records, of `record_bytes` each, that `convert` makes of the rows of delimited text.
StreamSource::Open table_passes(const Input& files, const TableLayout& layout, const RowConverter& convert,
                                std::int64_t record_bytes, const Notes& notes);

}  // namespace yoke::io
