#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace yoke::io {

/// How many bytes `scan_short_decimal` may read, however short the number is.
constexpr std::ptrdiff_t short_decimal_reach = 40;

#ifdef __SSE2__
namespace sse2 {

inline __m128i load(const void* bytes) { return _mm_loadu_si128(static_cast<const __m128i*>(bytes)); }

inline __m128i digits_at(const char* text) { return _mm_sub_epi8(load(text), _mm_set1_epi8('0')); }

/// Ones in the first `count` bytes, for a count up to 32.
inline __m128i first_lanes(std::size_t count) {
  static constexpr std::array<std::int64_t, 6> ones_then_zeros{-1, -1, -1, -1, 0, 0};
  return load(reinterpret_cast<const char*>(ones_then_zeros.data()) + 32 - count);
}

/// A bit for each of 32 characters that lies outside `lowest` to '9', and one more above them.
inline std::uint64_t outside(const char* text, char lowest) {
  const auto half = [&](const char* bytes) -> std::uint64_t {
    const __m128i shifted = _mm_add_epi8(load(bytes), _mm_set1_epi8(127 - '9'));
    return static_cast<unsigned>(
        _mm_movemask_epi8(_mm_cmplt_epi8(shifted, _mm_set1_epi8(static_cast<char>(127 - '9' + lowest)))));
  };
  return half(text) | (half(text + 16) | 1 << 16) << 16;
}

/// The number that the first `count` of `digits` spell, padded with zeros to two halves of eight digits.
inline std::array<std::uint32_t, 4> join(__m128i digits, std::size_t count) {
  digits = _mm_and_si128(digits, first_lanes(count));
  digits = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
  digits = _mm_madd_epi16(digits, _mm_set1_epi32(1 << 16 | 100));
  digits = _mm_madd_epi16(_mm_packs_epi32(digits, digits), _mm_set1_epi32(1 << 16 | 10'000));
  return std::bit_cast<std::array<std::uint32_t, 4>>(digits);
}

}  // namespace sse2

/// Reads a number such as -12.345, of up to 19 digits, at most 16 of them before the mark, and with no exponent,
/// correctly rounded. Returns where it ends, or null to leave it to a general parser. Signs and lengths vary at random
/// in real data, and a general parser loses most of its time to branching on them.
[[gnu::always_inline]] inline const char* scan_short_decimal(const char* text, char decimal, double& value) {
  using namespace sse2;
  static constexpr std::array<double, 17> powers_of_ten{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                        1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  // The next cell waits only for `end`, so it is found first and in few steps; the rest overlaps with later cells.
  const std::size_t length = std::countr_zero(outside(text, decimal == ',' ? ',' : '-'));
  const char* const end = text + length;

  const std::uint64_t negative = *text == '-';
  const std::uint64_t stops = outside(text, '0') - negative;
  const std::size_t mark = std::countr_zero(stops);
  const std::uint64_t has_mark = text[mark] == decimal;
  const std::size_t whole = mark - negative;
  const std::size_t count = length - negative - has_mark;
  if (count - 1 >= 19 || whole > 16 || (*end | 0x20) == 'e') return nullptr;
  if (std::countr_zero(stops & (stops - has_mark)) != static_cast<int>(length)) return nullptr;

  // Close the gap that the mark leaves.
  text += negative;
  const __m128i before_mark = first_lanes(whole);
  const auto halves = join(
      _mm_or_si128(_mm_and_si128(before_mark, digits_at(text)), _mm_andnot_si128(before_mark, digits_at(text + 1))),
      count);
  const std::int64_t sixteen = halves[0] * std::int64_t{100'000'000} + halves[1];

  double size = 0;
  if (count < 16) {
    // `sixteen` is even and below 2^54, so both operands are exact and the division is the only rounding.
    size = static_cast<double>(sixteen) / powers_of_ten[16 - whole];
  } else {
    const std::uint64_t nineteen = sixteen * std::uint64_t{1000} + join(digits_at(text + 17), count - 16)[0] / 100'000;
    const auto rounded =
        fast_float::compute_float<fast_float::binary_format<double>>(static_cast<std::int64_t>(whole) - 19, nineteen);
    if (rounded.power2 < 0) return nullptr;
    fast_float::to_float(false, rounded, size);
  }
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | negative << 63);
  return end;
}
#else
inline const char* scan_short_decimal(const char*, char, double&) { return nullptr; }
#endif

}  // namespace yoke::io
