// Floats as text. Dragonbox finds the fewest digits, which are laid out here with few branches.

#include <dragonbox/dragonbox.h>

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cmath>
#include <cstring>
#include <limits>

#include "yoke/io/append.hpp"

namespace yoke::detail {
namespace {

/// The eight digits of a number below 10^8, with the first in the lowest byte. Each step halves every lane.
inline std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10000 | number % 10000 << 32;
  const std::uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 18> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

int count_digits(std::uint64_t number) {
  const int at_least = static_cast<int>(std::bit_width(number)) * 1233 >> 12;  // times log10(2)
  return at_least + int(number >= powers_of_ten[at_least]);
}

/// Sixteen digits, with the first in the lowest byte.
using Sixteen = __uint128_t;

void store(Sixteen digits, char* out) {
  constexpr std::uint64_t zeros = 0x3030303030303030;
  auto* bytes = reinterpret_cast<unsigned char*>(out);
  boost::endian::store_little_u64(bytes, static_cast<std::uint64_t>(digits) | zeros);
  boost::endian::store_little_u64(bytes + 8, static_cast<std::uint64_t>(digits >> 64) | zeros);
}

/// A positive number is `significand` times ten to the `exponent`.
struct Decimal {
  std::uint64_t significand;
  int exponent;
};

template <class Float>
Decimal shortest(Float magnitude) {
  // Prices and counts have few places. Of up to 15 digits, only one decimal reads back as a given double.
  if (std::is_same_v<Float, double> && magnitude < 1e9) {
    const auto millionths = static_cast<std::int64_t>(magnitude * 1e6 + 0.25);
    if (static_cast<double>(millionths) / 1e6 == magnitude) return {static_cast<std::uint64_t>(millionths), -6};
  }
  namespace box = jkj::dragonbox;
  const auto decimal = box::to_decimal(magnitude, box::policy::sign::ignore, box::policy::trailing_zero::ignore);
  return {decimal.significand, decimal.exponent};
}

struct Digits {
  Sixteen later;
  int first;
  /// Without the zeros at the end; 0 for a number that has no such digits.
  int count;
  /// The power of ten of the first.
  int exponent;
};

template <class Float>
Digits digits_of(Float value) {
  if (value == 0 || !std::isfinite(value)) return {};
  const Decimal decimal = shortest(std::abs(value));
  constexpr int most = std::numeric_limits<Float>::max_digits10;
  const int size = count_digits(decimal.significand);
  const std::uint64_t padded = decimal.significand * powers_of_ten[most - size];
  const std::uint64_t nine = most > 9 ? padded / powers_of_ten[8] : padded;
  const std::uint64_t early = eight_digits(nine % powers_of_ten[8]);
  const std::uint64_t late = most > 9 ? eight_digits(padded % powers_of_ten[8]) : 0;
  return {Sixteen{late} << 64 | early, static_cast<int>(nine / powers_of_ten[8]),
          (late != 0 ? 17 : 9) - std::countl_zero(late != 0 ? late : early) / 8, size - 1 + decimal.exponent};
}

/// Nothing that is stored is read back, which would stall.
template <class Float>
char* lay_out(char* out, Float value, const Digits& digits) {
  const auto [later, first, count, exponent] = digits;
  if (count == 0) return std::to_chars(out, out + number_room, value).ptr;
  *out = '-';
  out += int(value < 0);

  const bool is_fixed = exponent >= -4 && exponent < 16;
  // The point follows the digit at `units`; or, where that is negative, it is among the zeros in front.
  const int units = is_fixed ? exponent : 0;
  const int below_one = -int(units < 0);  // a mask, since a branch would often be mispredicted
  std::memcpy(out, "0.000", 6);
  out += (1 - units) & below_one;
  out[0] = static_cast<char>('0' + first);
  store(later, out + 1);
  const int whole = std::max(units + 1, count & below_one);
  out[whole] = '.';
  store(later >> (8 * (units & 15)), out + whole + 1);
  out += std::max(whole, count + int(count > whole));
  if (is_fixed) return out;

  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  if (std::abs(exponent) < 10) *out++ = '0';
  return std::to_chars(out, out + 3, std::abs(exponent)).ptr;
}

/// Where a number begins depends on the one before it, but its digits do not, so several are found at once.
template <class Float>
[[gnu::flatten]] char* write_batches(char* out, std::span<const Float> values) {
  std::array<Digits, 16> batch;
  for (std::size_t begin = 0; begin < values.size(); begin += batch.size()) {
    const std::size_t size = std::min(batch.size(), values.size() - begin);
    for (std::size_t i = 0; i < size; ++i) batch[i] = digits_of(values[begin + i]);
    for (std::size_t i = 0; i < size; ++i) {
      out = lay_out(out, values[begin + i], batch[i]);
      *out++ = ',';
    }
  }
  return out;
}

}  // namespace

[[gnu::flatten]] char* write_number(char* out, float value) { return lay_out(out, value, digits_of(value)); }
[[gnu::flatten]] char* write_number(char* out, double value) { return lay_out(out, value, digits_of(value)); }

char* write_numbers(char* out, std::span<const float> values) { return write_batches(out, values); }
char* write_numbers(char* out, std::span<const double> values) { return write_batches(out, values); }

}  // namespace yoke::detail
