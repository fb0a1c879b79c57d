#pragma once

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace yoke::io {

/// How many bytes `scan_digits` may read, however short the number is.
constexpr std::ptrdiff_t digits_reach = 24;

/// Reads a run of 1 to 18 digits, eight at a time and without a branch on its length. Returns where it ends, or null.
[[gnu::always_inline]] inline const char* scan_digits(const char* text, std::int64_t& value) {
  static constexpr std::array<std::uint64_t, 9> powers_of_ten{1,       10,        100,        1000,       10'000,
                                                              100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t number = 0;
  for (const char* next = text;; next += 8) {
    std::uint64_t digits =
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(next)) ^ '0' * each_byte;
    const int count = std::countr_zero(((digits + 6 * each_byte) | digits) & 0xF0 * each_byte) / 8;
    if (next + count == text || next + count - text > 18) return nullptr;
    if (count > 0) {
      digits <<= 64 - 8 * count;
      digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
      digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
      number = number * powers_of_ten[count] + (digits * (std::uint64_t{10'000} << 32 | 1) >> 32);
    }
    if (count < 8) {
      value = static_cast<std::int64_t>(number);
      return next + count;
    }
  }
}

/// The integer that is the whole of `text`, if a T can hold it.
template <class T>
std::optional<T> parse_integer(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace yoke::io
