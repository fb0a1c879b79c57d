// Floats as text. Dragonbox finds the fewest digits, which are laid out here with few branches.

#include <dragonbox/dragonbox.h>

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cmath>
#include <cstring>

#include "yoke/io/append.hpp"

namespace yoke::detail {
namespace {

/// The eight digits of a number below 10^8, with the first in the lowest byte. Each step halves every lane.
std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10000 | number % 10000 << 32;
  const std::uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

/// The digits of a number from 1 to 10^17 - 1.
class Digits {
 public:
  explicit Digits(std::uint64_t number) {
    constexpr std::uint64_t eight = 100'000'000;
    const std::array words{number / (eight * eight) << 56, eight_digits(number / eight % eight),
                           eight_digits(number % eight)};
    text_.fill('0');
    for (int i = 0; i < 3; ++i) boost::endian::store_little_u64(&text_[8 * i], words[i] | 0x3030303030303030);
    const auto zeros = [](int bits, int more, int yet_more) {
      return bits + (bits >> 6) * (more + (more >> 6) * yet_more);
    };
    begin_ = zeros(std::countr_zero(words[0]), std::countr_zero(words[1]), std::countr_zero(words[2])) / 8;
    end_ = 24 - zeros(std::countl_zero(words[2]), std::countl_zero(words[1]), std::countl_zero(words[0])) / 8;
  }

  int size() const { return 24 - begin_; }
  /// Without the zeros at the end.
  int significant() const { return end_ - begin_; }
  /// Writes 24 digits from the `first` on, with zeros before and after the number's own. `first` is from -4 to 16.
  void copy(int first, char* out) const { std::memcpy(out, &text_[begin_ + first], 24); }

 private:
  std::array<unsigned char, 64> text_;
  int begin_;
  int end_;
};

template <class Float>
char* write_shortest(char* out, Float value) {
  if (value == 0 || !std::isfinite(value)) return std::to_chars(out, out + number_room, value).ptr;
  namespace box = jkj::dragonbox;
  const auto decimal = box::to_decimal(value, box::policy::sign::ignore, box::policy::trailing_zero::ignore);
  *out = '-';
  out += int(value < 0);

  const Digits digits(decimal.significand);
  const int exponent = digits.size() - 1 + decimal.exponent;
  const bool is_fixed = exponent >= -4 && exponent < 16;
  // The point follows the digit at `units`.
  const int units = is_fixed ? exponent : 0;
  const int whole = std::max(units, 0) + 1;
  const int fraction = digits.significant() - units - 1;
  digits.copy(std::min(units, 0), out);
  out[whole] = '.';
  digits.copy(units + 1, out + whole + 1);
  out += whole + (fraction > 0 ? fraction + 1 : 0);
  if (is_fixed) return out;

  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  if (std::abs(exponent) < 10) *out++ = '0';
  return std::to_chars(out, out + 3, std::abs(exponent)).ptr;
}

}  // namespace

char* write_number(char* out, float value) { return write_shortest(out, value); }
char* write_number(char* out, double value) { return write_shortest(out, value); }

}  // namespace yoke::detail
