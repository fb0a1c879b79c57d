#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace yoke {
namespace detail {

/// The bytes that writing a number may change, which are more than it keeps.
inline constexpr int number_room = 48;

// Each returns the end of the number.
char* write_number(char* out, float value);
char* write_number(char* out, double value);
template <class T>
char* write_number(char* out, T value) {
  if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
    return detail::write_number(out, static_cast<std::int64_t>(value));
  } else {
    return std::to_chars(out, out + number_room, value).ptr;
  }
}

/// The most bytes that a float and a comma keep.
inline constexpr int longest_cell = sizeof "-1.2345678901234567e-308";

// These put a comma after each number.
char* write_numbers(char* out, std::span<const float> values);
char* write_numbers(char* out, std::span<const double> values);

}  // namespace detail

/// Appends text, or a number in the fewest digits that read back exactly, in any locale. A float has an exponent only
/// below 0.0001 and from 10^16 on.
template <class T>
void append(std::string& text, const T& value) {
  if constexpr (std::is_same_v<T, char>) {
    text += value;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    std::array<char, detail::number_room> digits;
    text.append(digits.data(), detail::write_number(digits.data(), value) - digits.data());
  } else {
    text += std::string_view(value);
  }
}

template <class... Ts>
  requires(sizeof...(Ts) > 1)
void append(std::string& text, const Ts&... values) {
  (yoke::append(text, values), ...);
}

}  // namespace yoke
