#include "io/numbers.hpp"

#include <bit>
#include <cstdlib>
#include <random>

#include "support/catch.hpp"

namespace yoke::io {
namespace {

TEST_CASE("scan_number agrees with strtod to the bit") {
  std::mt19937 random(1);
  const auto digits = [&](unsigned most) {
    std::string text(random() % (most + 1), '9');
    if (random() % 8 != 0) std::ranges::generate(text, [&] { return static_cast<char>('0' + random() % 10); });
    return text;
  };
  constexpr std::array endings{",", "\n", ".5", "e3,", "E-2,", "e,", "-", "/", ":", "\xB0"};
  std::vector<std::string> wrong;
  for (int trial = 0; trial < 200'000 && wrong.size() < 10; ++trial) {
    std::string text = random() % 2 == 0 ? "-" : "";
    text += digits(trial % 2 == 0 ? 3 : 18);
    if (random() % 4 != 0) text.append(".").append(digits(20));
    text.append(endings[random() % endings.size()]).append("_").append(short_decimal_reach, '1');

    char* expected_end = nullptr;
    const double expected = std::strtod(text.c_str(), &expected_end);
    double value = 0;
    const char* end = scan_number(text.data(), text.data() + text.size(), '.', value);
    const bool same_value = std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(expected);
    if (expected_end == text.data() ? end != nullptr : end != expected_end || !same_value) wrong.push_back(text);
  }
  CHECK(wrong == std::vector<std::string>{});
}

TEST_CASE("thousands marks count only between groups of three") {
  CHECK(parse_number("1,234,567.5", {'.', true}) == 1234567.5);
  CHECK(parse_number("-1 234,5", {',', true}) == -1234.5);
  for (const char* cell : {"1,23", "1,2345", "0,123", "1234,567", "1,234 567", "+-1", "nan", "1e", ""}) {
    CAPTURE(cell);
    CHECK_FALSE(parse_number(cell, {'.', true}));
  }
  CHECK_FALSE(parse_number("1,234"));
}

}  // namespace
}  // namespace yoke::io
