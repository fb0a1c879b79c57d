// IEEE 754 binary64 arithmetic on the bits in a ulong, for devices without cl_khr_fp64. Results round to nearest, ties
// to even, and subnormals are kept. A NaN result need not have an operand's payload.

#define F64_SIGN 0x8000000000000000UL
#define F64_INFINITY 0x7ff0000000000000UL
#define F64_NAN 0x7ff8000000000000UL
#define F64_ONE 0x3ff0000000000000UL

// The number digits * 2^exponent. Where digits were dropped, the lowest is set if any of them was, and at least 55
// remain: that is all that rounding needs to know of them.
typedef struct {
  ulong digits;
  int exponent;
} Scaled;

Scaled scaled(ulong digits, int exponent) {
  const Scaled number = {digits, exponent};
  return number;
}

// The highest digit of the result is bit 52. `size` is finite, above zero, and of a format with that fraction and bias.
Scaled decode_size(ulong size, int fraction_bits, int bias) {
  const int field = max((int)(size >> fraction_bits), 1);
  const ulong digits = size - ((ulong)(field - 1) << fraction_bits);
  const int shift = (int)clz(digits) - 11;
  return scaled(digits << shift, field - bias - fraction_bits - shift);
}

// Rounds into such a format. A carry out of the fraction moves on into the exponent, up to infinity.
ulong encode_size(Scaled number, int fraction_bits, int bias) {
  if (number.digits == 0) return 0;
  const int shift = (int)clz(number.digits);
  const ulong digits = number.digits << shift;
  const int field = number.exponent + 63 - shift + bias;
  if (field > 2 * bias) return (ulong)(2 * bias + 1) << fraction_bits;
  const int dropped = 63 - fraction_bits + max(1 - field, 0);
  if (dropped > 64) return 0;
  const ulong kept = digits >> 1 >> (dropped - 1);
  const bool rounds_up = (digits << (64 - dropped) | (kept & 1)) > F64_SIGN;
  return ((ulong)max(field - 1, 0) << fraction_bits) + kept + rounds_up;
}

ulong f64_fabs(ulong a) { return a & ~F64_SIGN; }
ulong f64_negate(ulong a) { return a ^ F64_SIGN; }
ulong f64_copysign(ulong a, ulong b) { return f64_fabs(a) | (b & F64_SIGN); }

bool f64_is_zero(ulong a) { return f64_fabs(a) == 0; }
bool f64_is_finite(ulong a) { return f64_fabs(a) < F64_INFINITY; }
bool f64_is_nan(ulong a) { return f64_fabs(a) > F64_INFINITY; }

Scaled f64_decode(ulong a) { return decode_size(f64_fabs(a), 52, 1023); }
ulong f64_encode(ulong signed_like, ulong digits, int exponent) {
  return f64_copysign(encode_size(scaled(digits, exponent), 52, 1023), signed_like);
}

// Comparisons

long f64_rank(ulong a) { return a >= F64_SIGN ? -(long)f64_fabs(a) : (long)a; }
bool f64_ordered(ulong a, ulong b) { return !f64_is_nan(a) && !f64_is_nan(b); }
bool f64_less(ulong a, ulong b) { return f64_ordered(a, b) && f64_rank(a) < f64_rank(b); }
bool f64_less_equal(ulong a, ulong b) { return f64_ordered(a, b) && f64_rank(a) <= f64_rank(b); }
bool f64_equal(ulong a, ulong b) { return f64_ordered(a, b) && f64_rank(a) == f64_rank(b); }
bool f64_not_equal(ulong a, ulong b) { return !f64_equal(a, b); }

// Arithmetic

ulong shift_down_sticky(ulong digits, int places) {
  const int shift = min(places, 63);
  return digits >> shift | (digits >> shift << shift != digits);
}

ulong f64_add(ulong a, ulong b) {
  const bool is_a_larger = f64_fabs(a) >= f64_fabs(b);
  const ulong large = is_a_larger ? a : b;
  const ulong small = is_a_larger ? b : a;
  if (small == f64_negate(large)) return f64_is_finite(large) ? 0 : F64_NAN;
  if (!f64_is_finite(large) || f64_is_zero(small)) return large;
  const Scaled x = f64_decode(large);
  const Scaled y = f64_decode(small);
  const ulong term = shift_down_sticky(y.digits << 10, x.exponent - y.exponent);
  return f64_encode(large, (x.digits << 10) + ((a ^ b) >= F64_SIGN ? -term : term), x.exponent - 10);
}

ulong f64_subtract(ulong a, ulong b) { return f64_add(a, f64_negate(b)); }

// 128 digits, as (high, low).
ulong2 wide_product(ulong a, ulong b) { return (ulong2)(mul_hi(a, b), a * b); }
ulong2 wide_sum(ulong2 a, ulong2 b) { return (ulong2)(a.x + b.x + (a.y + b.y < a.y), a.y + b.y); }
ulong2 wide_negation(ulong2 a) { return wide_sum(~a, (ulong2)(0, 1)); }

ulong2 wide_shift_down_sticky(ulong2 a, int places) {
  if (places <= 0) return a;
  if (places >= 64) return (ulong2)(0, shift_down_sticky(a.x, places - 64) | (a.y != 0));
  return (ulong2)(a.x >> places, a.x << (64 - places) | shift_down_sticky(a.y, places));
}

ulong f64_encode_wide(ulong signed_like, ulong2 digits, int exponent) {
  const int excess = 64 - (int)clz(digits.x);
  return f64_encode(signed_like, wide_shift_down_sticky(digits, excess).y, exponent + excess);
}

bool f64_is_regular(ulong a) { return f64_is_finite(a) && !f64_is_zero(a); }

ulong f64_multiply(ulong a, ulong b) {
  if (!f64_is_regular(a) || !f64_is_regular(b)) {
    const bool has_zero = f64_is_zero(a) || f64_is_zero(b);
    const ulong larger = max(f64_fabs(a), f64_fabs(b));
    return f64_copysign(f64_is_finite(larger) ? 0 : has_zero ? F64_NAN : larger, a ^ b);
  }
  const Scaled x = f64_decode(a);
  const Scaled y = f64_decode(b);
  return f64_encode_wide(a ^ b, wide_product(x.digits, y.digits), x.exponent + y.exponent);
}

ulong f64_fma(ulong a, ulong b, ulong c) {
  if (!f64_is_regular(a) || !f64_is_regular(b)) return f64_add(f64_multiply(a, b), c);
  if (!f64_is_regular(c)) return f64_is_zero(c) ? f64_multiply(a, b) : c;
  const Scaled x = f64_decode(a);
  const Scaled y = f64_decode(b);
  const Scaled z = f64_decode(c);
  // Both terms are moved up to just below 2^126, which leaves room for a carry and a sign.
  const int product_exponent = x.exponent + y.exponent - 20;
  const int term_exponent = z.exponent - 73;
  const int exponent = max(product_exponent, term_exponent);
  const ulong2 product =
      wide_shift_down_sticky(wide_product(x.digits << 10, y.digits << 10), exponent - product_exponent);
  const ulong2 term = wide_shift_down_sticky((ulong2)(z.digits << 9, 0), exponent - term_exponent);
  const ulong2 sum = wide_sum(product, (a ^ b ^ c) >= F64_SIGN ? wide_negation(term) : term);
  if ((sum.x | sum.y) == 0) return 0;
  return f64_encode_wide(a ^ b ^ sum.x, sum.x >= F64_SIGN ? wide_negation(sum) : sum, exponent);
}

// The low 64 bits of (dividend * 2^places) / divisor, and the remainder. Both numbers are below 2^53.
ulong2 long_division(ulong dividend, int places, ulong divisor) {
  ulong quotient = 0;
  do {
    const int step = min(places, 11);
    dividend <<= step;
    quotient = (quotient << step) + dividend / divisor;
    dividend %= divisor;
    places -= step;
  } while (places > 0);
  return (ulong2)(quotient, dividend);
}

ulong f64_divide(ulong a, ulong b) {
  if (!f64_is_regular(a) || !f64_is_regular(b)) {
    if (!f64_ordered(a, b) || f64_fabs(a) == f64_fabs(b)) return F64_NAN;
    return f64_copysign(f64_fabs(a) > f64_fabs(b) ? F64_INFINITY : 0, a ^ b);
  }
  const Scaled x = f64_decode(a);
  const Scaled y = f64_decode(b);
  const ulong2 division = long_division(x.digits, 55, y.digits);
  return f64_encode(a ^ b, division.x | (division.y != 0), x.exponent - y.exponent - 55);
}

ulong f64_fmod(ulong a, ulong b) {
  if (!f64_is_finite(a) || f64_is_nan(b) || f64_is_zero(b)) return F64_NAN;
  if (f64_fabs(a) < f64_fabs(b)) return a;
  const Scaled x = f64_decode(a);
  const Scaled y = f64_decode(b);
  return f64_encode(a, long_division(x.digits, x.exponent - y.exponent, y.digits).y, y.exponent);
}

// By long hand: each two digits of the square give one of the root.
ulong f64_sqrt(ulong a) {
  if (a > F64_SIGN) return F64_NAN;
  if (!f64_is_regular(a)) return a;
  const Scaled x = f64_decode(a);
  const int odd = x.exponent & 1;
  ulong unread = x.digits << (10 + odd);
  ulong root = 0;
  ulong rest = 0;
  for (int i = 0; i < 55; ++i, unread <<= 2) {
    rest = rest << 2 | unread >> 62;
    const ulong growth = root << 2 | 1;
    const bool fits = rest >= growth;
    rest -= fits ? growth : 0;
    root = root << 1 | fits;
  }
  return f64_encode(0, root | (rest != 0), (x.exponent - odd - 56) / 2);
}

// Rounding to whole numbers

// The bits below the point, of a number of at least 1.
ulong f64_fraction_mask(ulong a) { return 0xfffffffffffffUL >> min((int)(f64_fabs(a) >> 52) - 1023, 52); }

ulong f64_trunc(ulong a) { return a & (f64_fabs(a) < F64_ONE ? F64_SIGN : ~f64_fraction_mask(a)); }

ulong f64_floor(ulong a) {
  const ulong whole = f64_trunc(a);
  return a >= F64_SIGN && whole != a ? f64_subtract(whole, F64_ONE) : whole;
}

ulong f64_ceil(ulong a) { return f64_negate(f64_floor(f64_negate(a))); }

ulong f64_round(ulong a) {
  if (f64_fabs(a) < F64_ONE) return f64_copysign(f64_fabs(a) >> 52 == 1022 ? F64_ONE : 0, a);
  return f64_trunc(a + (f64_fraction_mask(a) + 1) / 2);
}

// Conversions

ulong f64_from_ulong(ulong n) { return f64_encode(0, n, 0); }
ulong f64_from_long(long n) { return f64_encode((ulong)n, n < 0 ? -(ulong)n : (ulong)n, 0); }

ulong f64_from_float(float number) {
  const ulong sign = (ulong)as_uint(number) << 32;
  const uint size = as_uint(number) & 0x7fffffff;
  if (size >= 0x7f800000) return f64_copysign(size == 0x7f800000 ? F64_INFINITY : F64_NAN, sign);
  if (size == 0) return sign;
  const Scaled x = decode_size(size, 23, 127);
  return f64_encode(sign, x.digits, x.exponent);
}

// Infinity decodes as a number that overflows.
float f64_to_float(ulong a) {
  const uint size = f64_is_nan(a) ? 0x7fc00000 : f64_is_zero(a) ? 0 : (uint)encode_size(f64_decode(a), 23, 127);
  return as_float((uint)(a >> 63) << 31 | size);
}

bool f64_to_bool(ulong a) { return !f64_is_zero(a); }

// Toward zero. As in C++, the result must fit the type.
ulong f64_to_ulong(ulong a) {
  if (f64_fabs(a) < F64_ONE) return 0;
  const Scaled x = f64_decode(a);
  const ulong size = x.exponent < 0 ? x.digits >> -x.exponent : x.digits << x.exponent;
  return a >= F64_SIGN ? -size : size;
}
long f64_to_long(ulong a) { return (long)f64_to_ulong(a); }
uint f64_to_uint(ulong a) { return (uint)f64_to_ulong(a); }
int f64_to_int(ulong a) { return (int)f64_to_ulong(a); }
ushort f64_to_ushort(ulong a) { return (ushort)f64_to_ulong(a); }
short f64_to_short(ulong a) { return (short)f64_to_ulong(a); }
uchar f64_to_uchar(ulong a) { return (uchar)f64_to_ulong(a); }
char f64_to_char(ulong a) { return (char)f64_to_ulong(a); }
