#pragma once

// Delimited text, bound to a struct of your own. docs/formats.md says how each type is spelt.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "yoke/engine.hpp"
#include "yoke/io/notes.hpp"

namespace yoke {

struct Timestamp {
  /// Since 1970-01-01T00:00:00Z, without leap seconds.
  std::int64_t microseconds;
};

/// A value that may be missing, as a plain struct that kernels can read. A missing value is zero or empty.
template <class T>
struct Optional {
  T value;
  bool present;
};

struct CsvInput {
  /// Files, folders of parts, or "-" for standard input. gzip and zstd are read directly.
  std::vector<std::string> paths;
  /// "csv", "tsv", "semicolon" or "space"; empty to tell from the content.
  std::string format = {};
  /// Unset to tell from the content. A column that is chosen by name implies a header.
  std::optional<bool> header = {};
  /// '.' or ','. Unset to tell from the content.
  std::optional<char> decimal = {};
  /// Receives what was skipped.
  Notes notes = {};
};

namespace detail {

/// Where in a record the value of one column goes.
struct CsvField {
  enum class Kind : std::uint8_t { Text, Signed, Unsigned, Float, Bool, Timestamp };

  Kind kind;
  int bytes;
  std::int64_t offset;
  std::optional<std::int64_t> present_offset = {};
};

template <class R, class M>
CsvField csv_field(const R& record, const M& member) {
  using enum CsvField::Kind;
  constexpr bool is_text = std::same_as<M, yoke::Text>;
  static_assert(is_text || std::is_arithmetic_v<M> || std::same_as<M, yoke::Timestamp>,
                "read_csv fills yoke::Text, numbers, bool, yoke::Timestamp and yoke::Optional of those");
  const CsvField::Kind kind = is_text                            ? Text
                              : std::same_as<M, yoke::Timestamp> ? Timestamp
                              : std::same_as<M, bool>            ? Bool
                              : std::floating_point<M>           ? Float
                              : std::is_signed_v<M>              ? Signed
                                                                 : Unsigned;
  return {kind, sizeof(M), ir::offset_in(record, member)};
}

template <class R, class T>
CsvField csv_field(const R& record, const Optional<T>& member) {
  CsvField field = csv_field(record, member.value);
  field.present_offset = ir::offset_in(record, member.present);
  return field;
}

template <class R>
std::vector<CsvField> csv_fields() {
  const R record{};
  return std::apply([&](const auto&... member) { return std::vector{csv_field(record, member)...}; },
                    ir::members(record));
}

StreamSource::Open csv_records(const CsvInput& input, const std::vector<std::string>& columns,
                               const std::vector<CsvField>& fields, std::int64_t record_bytes);

}  // namespace detail

/// An R for each row. `columns` gives, for each member of R in order, a name in any letter case or a number from 1.
/// A missing file throws InputError here, and a fault in the content does so in the job.
///
///     struct Sale { yoke::Text customer; double amount; yoke::Optional<yoke::Timestamp> paid; };
///     auto sales = yoke::read_csv<Sale>(engine, {"sales.csv"}, {"customer", "amount", "paid at"});
template <class R>
Dataset<R> read_csv(const Engine& engine, const CsvInput& input, const std::vector<std::string>& columns) {
  return engine.stream<R>(detail::csv_records(input, columns, detail::csv_fields<R>(), sizeof(R)));
}

template <class R>
Dataset<R> read_csv(const Engine& engine, const std::vector<std::string>& paths,
                    const std::vector<std::string>& columns) {
  return read_csv<R>(engine, CsvInput{paths}, columns);
}

/// A list in braces would otherwise fit both of the above.
template <class R>
Dataset<R> read_csv(const Engine& engine, std::initializer_list<std::string> paths,
                    const std::vector<std::string>& columns) {
  return read_csv<R>(engine, CsvInput{paths}, columns);
}

}  // namespace yoke
