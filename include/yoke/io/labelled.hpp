#pragma once

// Examples for classifiers. docs/formats.md describes the formats.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/engine.hpp"
#include "yoke/io/notes.hpp"

namespace yoke {

/// A label is spelt as in the input, and is empty where there is none.
struct LabelledRow {
  Text label;
  /// From LIBSVM, the pairs as the file spells them, with any zeros that it states. From a table, the values other than
  /// zero, numbered from 0 in the order of LabelledRows::names.
  SparseRow<double> features;
};

struct LabelledText {
  Text label;
  Text text;
};

enum class LabelledKind : std::uint8_t { Libsvm, Table, Text };

struct LabelledInput {
  enum class Labels : std::uint8_t {
    /// A row without a label is an error.
    Required,
    /// Labels are read if the input has them. A table does if its label column exists and leaves `feature_count`
    /// features, or is none of `columns`.
    Optional,
    /// No column is a label.
    None
  };

  /// Files, folders of parts, or "-" for standard input. gzip and zstd are read directly.
  std::vector<std::string> paths;
  /// "libsvm", "text" (label<TAB>text lines), "csv", "tsv", "semicolon" or "space"; empty to tell from the content.
  std::string format = {};
  Labels labels = Labels::Required;
  /// A name or a number from 1. Empty for the last column; beside a text, one with a name such as "label" comes first.
  std::string label_column = {};
  /// A name or a number from 1. Empty for one with a name such as "text", or else the longest.
  std::string text_column = {};
  /// A table's features, as TableInput::columns. Empty for every numeric column but the label and ids.
  std::vector<std::string> columns = {};
  /// How many features the training table had; see Labels::Optional.
  int feature_count = 0;
  /// Both as in TableInput.
  std::optional<bool> header = {};
  std::optional<char> decimal = {};
  /// If set, a negative feature is an error that names its line and ends in this mend.
  std::optional<std::string> negative_mend = {};
};

struct LabelledRows {
  Dataset<LabelledRow> rows;
  /// Libsvm or Table.
  LabelledKind kind;
  /// How many features a table has; 0 for LIBSVM, which does not say.
  int feature_count = 0;
  /// One for each feature of a table, and that of its label column. Empty without a header.
  std::vector<std::string> names = {};
  std::string label_name = {};
  Notes notes = {};
};

struct LabelledTexts {
  Dataset<LabelledText> texts;
  Notes notes = {};
};

/// What the first lines of `input` hold. They remain to be read, even from standard input.
LabelledKind labelled_kind(const LabelledInput& input);

/// From LIBSVM or a table of numbers. These two look at the first lines at once; later faults show in the job.
LabelledRows read_labelled_rows(const Engine& engine, const LabelledInput& input);

/// From label<TAB>text lines, in which quotes mean nothing, or from two columns of delimited text. Unless labels are
/// required, plain lines serve as well.
LabelledTexts read_labelled_texts(const Engine& engine, const LabelledInput& input);

}  // namespace yoke
