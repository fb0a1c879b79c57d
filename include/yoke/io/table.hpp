#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "yoke/matrix.hpp"

namespace yoke {

/// The LIBSVM indices that become a table's columns.
struct FeatureRange {
  int first = 1;
  int count = 0;
};

/// Where a table of numbers comes from, and how to read it.
struct TableInput {
  /// Files, folders of parts, or "-" for standard input. gzip and zstd are read directly.
  std::vector<std::string> paths;
  /// "csv", "tsv", "semicolon", "space", "npy" or "libsvm"; empty to tell from the content.
  std::string format = {};
  /// Names, numbers from 1, or ranges such as "2-5". Empty for every numeric column.
  std::vector<std::string> columns = {};
  /// Whether delimited text has a header. Unset to tell from the content. Messages call it --header and --no-header.
  std::optional<bool> header = {};
  /// '.' or ','. Unset to tell from the content. Messages call it --decimal point and --decimal comma.
  std::optional<char> decimal = {};
  /// The features of LIBSVM input, which the file does not state. To predict, pass those of the training table.
  /// Unset, they run from 1 (from 0 if that index occurs) to the highest index.
  std::optional<FeatureRange> features = {};
};

/// A table of finite numbers, in the order of the input.
struct Table {
  /// float only where the input is stored as float; text is parsed in double.
  std::variant<Matrix<float>, Matrix<double>> values;
  /// One name per column of `values`, or none if the input has no header.
  std::vector<std::string> names;
  /// What a user should know, such as which columns were left out.
  std::vector<std::string> notes;
  /// Set for LIBSVM input.
  std::optional<FeatureRange> features = {};
};

/// Reads a whole table in parallel, in the caller's TBB arena. `progress` gets bytes done and bytes in all (0 if
/// unknown), from one thread at a time. Throws InputError, naming the file, line and column.
Table read_table(const TableInput& input, const std::function<void(std::int64_t, std::int64_t)>& progress = {});

}  // namespace yoke
