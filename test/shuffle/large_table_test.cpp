#include "support/backends.hpp"

namespace yoke::test {
namespace {

TEST_CASE("a table beyond a core's cache gets every emit") {
  const Backend backend = GENERATE(from_range(backends()));
  const std::int64_t records = GENERATE(5, 70'001);
  CAPTURE(backend, records);
  const Engine engine(backend.options);
  constexpr int rows = 50'000;
  constexpr int columns = 3;
  // Neighbouring emits often share a key.
  auto key_of = [](auto number) { return yoke::random_bits(1, number / 3) % (rows * columns); };
  Matrix<double> expected(rows, columns);
  for (std::int64_t number = 0; number < records; ++number) expected.values()[key_of(number)] += double(number);

  const auto mapped = engine.range(records).map([key_of](auto ctx, auto number) { ctx.emit(key_of(number), number); });
  CHECK(mapped.reduce_to_matrix(rows, columns, sum<double>) == expected);
  require_ran_on(backend, engine);
}

TEST_CASE("parallel_for visits fixed runs once, and passes an exception on") {
  const Engine engine(host().options);
  std::vector<std::int64_t> ends(4);
  engine.parallel_for(10, 3, [&](std::int64_t begin, std::int64_t end) { ends.at(begin / 3) += end; });
  CHECK(ends == std::vector<std::int64_t>{3, 6, 9, 10});
  engine.parallel_for(0, 3, [](auto...) { FAIL(); });
  CHECK_THROWS_AS(engine.parallel_for(9, 1, [](auto...) { throw InputError("thrown"); }), InputError);
  CHECK_THROWS_AS(engine.parallel_for(9, 0, [](auto...) {}), UsageError);
}

}  // namespace
}  // namespace yoke::test
