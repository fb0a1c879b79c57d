// Where C++ and OpenCL C have different rules, a kernel follows C++.

#pragma GCC diagnostic ignored "-Wsign-compare"

#include <cmath>

#include "compiler/functors.hpp"

namespace yoke::test {
namespace {

template <class T, class... Ns>
auto all_as(const Ns&... numbers) {
  return std::array{yoke::cast<T>(numbers)...};
}

TEST_CASE("small integers are promoted, and wrap when stored", "[numbers]") {
  auto functor = [](auto, auto x) {
    const auto byte = cast<std::uint8_t>(x + 100);
    const auto letter = cast<std::int8_t>(byte);
    auto wrapped = byte;
    wrapped += byte;
    return all_as<int>(byte + byte, -byte, ~byte, byte << 12, letter, letter >> 1, letter < byte, wrapped,
                       cast<std::uint16_t>(letter), (x > 0) + (x > 1), -(x > 0), cast<bool>(x * 256));
  };
  CHECK(result_for(100, functor) == std::array{400, -200, -201, 200 << 12, -56, -28, 1, 144, 65480, 2, -1, 1});
}

TEST_CASE("signed and unsigned mix, shift and divide as in C++", "[numbers]") {
  auto functor = [](auto, auto x) {
    const auto wide = cast<std::int64_t>(x);
    return all_as<std::int64_t>(x<1U, wide<1U, x / 2, x % 4, x>> 1, x / 2U, cast<unsigned>(x) >> 28, wide << 40,
                                1 << (wide & 7), x + std::uint64_t{0}, yoke::min(wide, INT64_MIN), cast<int>(x * 0.3));
  };
  CHECK(result_for(-7, functor) ==
        std::array<std::int64_t, 12>{0, 1, -3, -3, -4, 2147483644, 15, -7 * (1LL << 40), 2, -7, INT64_MIN, -2});
}

TEST_CASE("abs leaves an unsigned number alone", "[numbers]") {
  auto functor = [](auto, auto x) {
    return all_as<std::int64_t>(yoke::abs(-x), yoke::abs(cast<unsigned>(x)), yoke::abs(cast<std::uint64_t>(x)),
                                yoke::abs(cast<std::int8_t>(128 + x - x)), yoke::popcount(cast<std::int8_t>(-x)),
                                yoke::clamp(x, -1, 3));
  };
  CHECK(result_for(5, functor) == std::array<std::int64_t, 6>{5, 5, 5, 128, 7, 3});
}

TEST_CASE("generic code finds the limits of a traced type", "[numbers]") {
  auto functor = [](auto ctx, auto x) {
    auto least = ctx.var(std::numeric_limits<decltype(x)>::max());
    for (auto i : ctx.range(std::size_t{3})) least = yoke::min(least, x + cast<int>(i));
    for (auto i : ctx.range(cast<std::int64_t>(x) << 32, (std::int64_t{7} << 32) + 2)) {
      if (x != 7) break;
      least += cast<int>(i >> 32);
    }
    return least;
  };
  CHECK(result_for(7, functor) == 21);
}

TEST_CASE("floats round alike, and fuse only when asked", "[numbers]") {
  auto functor = [](auto, auto x) {
    const auto a = 1 + cast<float>(x) * 0x1p-13F;
    const auto square = a * a;
    auto sum = a;
    sum += 0.1;
    return all_as<double>(a * a - square, yoke::fma(a, a, -square), sum, a * 0.1, a * 0.1F, a / 3, yoke::sqrt(a),
                          x + 16777216.0F, a * 1e-40F, yoke::copysign(1.0F, a * -0.0F), yoke::fmod(x, 2.5),
                          yoke::round(x / 2.0F), yoke::floor(-a), yoke::ceil(a), yoke::trunc(-a));
  };
  const auto results = result_for(1, functor);
  CHECK(results[0] == 0);
  CHECK(results[1] == 0x1p-26);
  CHECK(results[7] == 16777216);
  CHECK(results[9] == -1);
}

TEST_CASE("NaN and infinity compare as in C++", "[numbers]") {
  auto functor = [](auto, auto x) {
    const auto nan = cast<float>(x) * 0 * INFINITY;
    return all_as<int>(nan < 1, nan >= 1, nan == 1, nan != 1, !nan, yoke::isnan(nan), yoke::isnan(yoke::min(nan, 1)),
                       yoke::isnan(yoke::min(1, nan)), 1.0 / x < HUGE_VAL, yoke::isnan(x + NAN));
  };
  CHECK(result_for(0, functor) == std::array{0, 0, 0, 1, 0, 1, 1, 0, 0, 1});
}

TEMPLATE_TEST_CASE("math functions agree within rounding", "[numbers]", float, double) {
  const auto job = on_integers([](auto, auto x) {
    const auto t = cast<TestType>(x + 21) / 150;
    return std::array{acos(t), asin(t), atan(t), atan2(t, 1 - t), cbrt(t),   cos(t), cosh(t),  erf(t),
                      erfc(t), exp(t),  exp2(t), expm1(t),        lgamma(t), log(t), log10(t), log1p(t),
                      log2(t), sin(t),  sinh(t), hypot(t, 1 - t), pow(t, t), tan(t), tanh(t),  fabs(-t)};
  });
  const auto expected = job(Engine(host().options));
  CHECK(expected.front()[9] == std::exp(TestType{1} / 150));
  for (const Backend& backend : kernel_backends()) {
    const Engine engine(backend.options);
    const auto answer = job(engine);
    require_ran_on(backend, engine);
    for (std::size_t function = 0; function < expected.front().size(); ++function) {
      CAPTURE(backend, function);
      CHECK(std::ranges::equal(answer, expected, [&](const auto& a, const auto& b) {
        return std::abs(a[function] - b[function]) <=
               16 * std::numeric_limits<TestType>::epsilon() * (1 + std::abs(b[function]));
      }));
    }
  }
}

TEST_CASE("random numbers are the same everywhere", "[numbers]") {
  auto functor = [](auto ctx, auto x) {
    return std::pair(random_bits(0, x), random_uniform(3, ctx.index()) + random_uniform<float>(x, 1));
  };
  CHECK(result_for(0, functor).first == 0xe220a8397b1dcdaf);  // SplitMix64's first output from the state 0
}

TEST_CASE("a comma locale does not reach a kernel's literals", "[.locale]") {
  const std::locale before = std::locale::global(std::locale("comma"));
  CHECK(*std::localeconv()->decimal_point == ',');
  CHECK(result_for(2, [](auto, auto x) { return x * 1234.5 + 0.25F + 1'000'000; }) == 1'002'469.25);
  std::locale::global(before);
}

}  // namespace
}  // namespace yoke::test
