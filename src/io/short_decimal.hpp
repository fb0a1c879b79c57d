#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace yoke::io {

/// How many bytes `scan_short_decimal` may read, however short the number is.
constexpr std::ptrdiff_t short_decimal_reach = 18;

/// Reads a number such as -12.345, of up to 15 characters after its sign and with no exponent, correctly rounded.
/// Returns where it ends, or null to leave it to a general parser. Signs and lengths vary at random in real data, and
/// a general parser loses most of its time to branching on them; this one does not branch on either.
inline const char* scan_short_decimal([[maybe_unused]] const char* text, [[maybe_unused]] char decimal,
                                      [[maybe_unused]] double& value) {
#ifdef __SSE2__
  static constexpr std::array<double, 17> powers_of_ten{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                        1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  static constexpr std::array<std::int64_t, 4> ones_then_zeros{-1, -1, 0, 0};
  const auto load = [](const char* bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)); };
  const auto digits_at = [&](const char* bytes) { return _mm_sub_epi8(load(bytes), _mm_set1_epi8('0')); };
  const auto first_lanes = [&](int n) { return load(reinterpret_cast<const char*>(ones_then_zeros.data()) + 16 - n); };

  const std::uint64_t negative = *text == '-';
  text += negative;
  const __m128i digits = digits_at(text);
  // A bit for each character that is no digit, and two that stop the search beyond the sixteenth.
  const unsigned stops = _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(127 - 9))) | 0x30000;
  const int whole = std::countr_zero(stops);
  const unsigned has_mark = text[whole] == decimal;
  const int length = std::countr_zero(stops & (stops - has_mark));
  const int count = length - static_cast<int>(has_mark);
  if (count == 0 || length > 15 || (text[length] | 0x20) == 'e') return nullptr;

  // Close the gap that the mark leaves, pad to sixteen digits with zeros, and join them in twos, fours and eights.
  const __m128i before_mark = first_lanes(whole);
  __m128i joined = _mm_or_si128(_mm_and_si128(before_mark, digits), _mm_andnot_si128(before_mark, digits_at(text + 1)));
  joined = _mm_and_si128(joined, first_lanes(count));
  joined = _mm_srli_epi16(_mm_mullo_epi16(joined, _mm_set1_epi16(10 << 8 | 1)), 8);
  joined = _mm_madd_epi16(joined, _mm_set1_epi32(1 << 16 | 100));
  joined = _mm_madd_epi16(_mm_packs_epi32(joined, joined), _mm_set1_epi32(1 << 16 | 10'000));
  const auto halves = std::bit_cast<std::array<std::uint32_t, 4>>(joined);
  const std::int64_t padded = halves[0] * std::int64_t{100'000'000} + halves[1];

  // `padded` is even and below 2^54, so both operands are exact and the division is the only rounding.
  const double size = static_cast<double>(padded) / powers_of_ten[16 - whole];
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | negative << 63);
  return text + length;
#else
  return nullptr;
#endif
}

}  // namespace yoke::io
