#include "io/csv_cell.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "io/digits.hpp"
#include "io/text.hpp"
#include "io/timestamp.hpp"

namespace yoke::io {
namespace {

using Kind = CsvField::Kind;

template <class T>
bool store(std::optional<T> parsed, std::byte* value) {
  if (parsed) std::memcpy(value, &*parsed, sizeof(T));
  return parsed.has_value();
}

/// Calls `use` with a zero of an integer field's type.
template <class Use>
auto with_integer_type(const CsvField& field, const Use& use) {
  const auto with_sign = [&]<class T>(T zero) {
    return field.kind == Kind::Signed ? use(zero) : use(std::make_unsigned_t<T>{});
  };
  if (field.bytes == 1) return with_sign(std::int8_t{});
  if (field.bytes == 2) return with_sign(std::int16_t{});
  return field.bytes == 4 ? with_sign(std::int32_t{}) : with_sign(std::int64_t{});
}

/// Also as +7, 7.0 or 7,000. An exponent is refused, since spreadsheets write long ids so, with their last digits lost.
template <class T>
std::optional<T> parse_whole_number(std::string_view cell, NumberFormat numbers) {
  if (const auto plain = parse_integer<T>(cell)) return plain;
  const double number = parse_number(cell, numbers).value_or(NAN);
  const bool is_exact =
      std::abs(number) < 0x1p53 && number == std::trunc(number) && cell.find_first_of("eE") == cell.npos;
  return is_exact && std::in_range<T>(static_cast<std::int64_t>(number)) ? std::optional(static_cast<T>(number))
                                                                         : std::nullopt;
}

std::optional<float> narrowed(std::optional<double> number) {
  return number && std::isfinite(static_cast<float>(*number)) ? std::optional(static_cast<float>(*number))
                                                              : std::nullopt;
}

std::optional<bool> parse_bool(std::string_view cell) {
  const std::string word = lower_case(cell);
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"true", "t", "yes", "y", "1"})) return true;
  if (is_among({"false", "f", "no", "n", "0"})) return false;
  return std::nullopt;
}

}  // namespace

bool read_value(std::string_view cell, const CsvField& field, NumberFormat numbers, std::byte* value) {
  if (field.kind == Kind::Bool) return store(parse_bool(cell), value);
  if (field.kind == Kind::Timestamp) return store(parse_timestamp(cell), value);
  if (field.kind == Kind::Float) {
    const std::optional<double> number = parse_number(cell, numbers);
    return field.bytes == sizeof(float) ? store(narrowed(number), value) : store(number, value);
  }
  return with_integer_type(field, [&]<class T>(T) { return store(parse_whole_number<T>(cell, numbers), value); });
}

bool is_absent(std::string_view cell) { return is_missing(cell) && lower_case(cell).find("inf") == std::string::npos; }

std::string explain_value(std::string_view cell, const CsvField& field, NumberFormat numbers) {
  if (is_absent(cell)) return "a value is missing; fill it in, or make the member a yoke::Optional";
  const std::string shown = excerpt(cell);
  if (field.kind == Kind::Bool) return fmt::format("{} is not true or false, yes or no, 1 or 0; correct it", shown);
  if (field.kind == Kind::Timestamp) {
    return fmt::format("{} is not an ISO 8601 time; write it like 2024-03-31 or 2024-03-31T14:30:00+02:00", shown);
  }
  if (looks_numeric(cell) && !parse_number(cell, numbers)) {
    return fmt::format("{} does not fit the decimal mark '{}'; write all numbers alike, or set CsvInput::decimal",
                       shown, numbers.decimal);
  }
  if (field.kind == Kind::Float) {
    return fmt::format("{} is not a finite {}; write a plain number, or make the member a yoke::Text", shown,
                       field.bytes == sizeof(float) ? "float" : "number");
  }
  return with_integer_type(field, [&]<class T>(T) {
    return fmt::format("{} is not a whole number from {} to {}; correct it, or give the member another type", shown,
                       +std::numeric_limits<T>::min(), +std::numeric_limits<T>::max());
  });
}

}  // namespace yoke::io
