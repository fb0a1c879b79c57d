#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/io/notes.hpp"

namespace yoke {

class Engine;

/// The type in which a table's numbers are delivered. Text is always parsed in double.
enum class Precision : std::uint8_t {
  /// float only where the input is stored as float.
  Auto,
  Float,
  /// float, less Table::origin, since floats lose small differences far from zero.
  CentredFloat,
  Double
};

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
  Precision precision = Precision::Auto;
};

/// A table of finite numbers, in the order of the input.
struct Table {
  std::variant<Dataset<Dense<float>>, Dataset<Dense<double>>> rows;
  /// One name per column of `rows`, or none if the input has no header.
  std::vector<std::string> names = {};
  /// For delimited text, the number from 1 that each column has in the input.
  std::vector<int> positions = {};
  Notes notes = {};
  /// What Precision::CentredFloat subtracts from each row: the first. Empty if the input is stored as float.
  std::vector<double> origin = {};
  /// Set for LIBSVM input.
  std::optional<FeatureRange> features = {};

  int columns() const {
    return std::visit([](const auto& dataset) { return dataset.columns(); }, rows);
  }
};

/// Finds the columns from the start of the input. The rows are read anew by each job, in parallel and in bounded
/// memory, unless they are cached. LIBSVM does not state its width, so it is read at once and stored sparse. Faults
/// throw InputError, naming the file, line and column.
Table read_table(const Engine& engine, const TableInput& input);

}  // namespace yoke
