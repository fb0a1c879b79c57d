#pragma once

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/text.hpp"

namespace yoke::io {

/// How many bytes `scan_digits` may read, however short the number is.
constexpr std::ptrdiff_t digits_reach = 24;

/// The number in the first 1 to 8 of the bytes `digits`, each a digit's value.
constexpr std::uint64_t join_digits(std::uint64_t digits, int count) {
  digits <<= 64 - 8 * count;
  digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (std::uint64_t{10'000} << 32 | 1) >> 32;
}

/// Reads a run of 1 to `most` digits, eight at a time and without a branch on its length. Returns where it ends, or
/// null. With 19 digits, a number of 2^63 or more comes out negative.
template <int most = 18>
[[gnu::always_inline]] inline const char* scan_digits(const char* text, std::int64_t& value) {
  static constexpr std::array<std::uint64_t, 9> powers_of_ten{1,       10,        100,        1000,       10'000,
                                                              100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t number = 0;
  for (const char* next = text;; next += 8) {
    std::uint64_t digits =
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(next)) ^ '0' * each_byte;
    const int count = std::countr_zero(((digits + 6 * each_byte) | digits) & 0xF0 * each_byte) / 8;
    if (next + count == text || next + count - text > most) return nullptr;
    if (count > 0) number = number * powers_of_ten[count] + join_digits(digits, count);
    if (count < 8) {
      value = static_cast<std::int64_t>(number);
      return next + count;
    }
  }
}

/// The number that the first 1 to 8 bytes of `text` spell. Reads 8 bytes.
inline std::int64_t short_number(const char* text, int size) {
  const std::uint64_t bytes = boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(text));
  return static_cast<std::int64_t>(join_digits(bytes & 0x0F0F0F0F0F0F0F0F, size));
}

/// A bit for each of 64 bytes that is no digit.
inline std::uint64_t non_digit_bits(const char* text) {
  std::uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (int i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text + i));
    const __m128i others = _mm_cmplt_epi8(bytes, _mm_set1_epi8('0')) | _mm_cmpgt_epi8(bytes, _mm_set1_epi8('9'));
    bits |= static_cast<std::uint64_t>(_mm_movemask_epi8(others)) << i;
  }
#else
  for (int i = 0; i < 64; ++i) bits |= std::uint64_t{!is_digit(text[i])} << i;
#endif
  return bits;
}

/// The integer that is the whole of `text`, if a T can hold it.
template <class T>
std::optional<T> parse_integer(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace yoke::io
