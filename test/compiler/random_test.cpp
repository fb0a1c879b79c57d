// Random functors agree between the host and every kernel shape, or are refused.
//
// YOKE_RANDOM_SEEDS="FIRST COUNT" runs other seeds than the quick set.

// Comparing signed with unsigned, and bool with int, is the point here.
#pragma GCC diagnostic ignored "-Wsign-compare"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-compare"
#endif

#include <cstdlib>
#include <sstream>

#include "compiler/random_interpreter.hpp"
#include "support/backends.hpp"

namespace yoke::test {
namespace {

/// A driver takes much the same time over any small kernel, so several programs share one.
constexpr int programs_per_kernel = 4;

struct Answer {
  std::vector<std::uint64_t> digests;
  std::vector<std::uint64_t> emitted;
};

/// Mostly small numbers, so that comparisons go both ways. The last rows fill no whole step of a kernel.
Matrix<int> records() {
  Matrix<int> rows(150, program_columns);
  for (std::uint64_t i = 0; int& cell : rows.values()) {
    const std::uint64_t bits = random_bits(0, ++i);
    cell = bits % 8 == 0 ? static_cast<int>(bits >> 32) : static_cast<int>(bits % 17) - 5;
  }
  return rows;
}

Answer run_programs(const Backend& backend, int first_seed, int count) {
  std::vector<Steps> programs;
  for (int i = 0; i < count; ++i) programs.push_back(ProgramGenerator(first_seed + i).program());
  auto functor = [&](auto ctx, auto record, auto table, auto digest) {
    for (const Steps& program : programs) {
      auto run = [&] { *digest = *digest * 31U + Interpreter(ctx, record, table).digest(program); };
      // An arm of its own keeps one program's paths from multiplying the next one's.
      count == 1 ? run() : ctx.when(true, run);
    }
  };
  const Engine engine(backend.options);
  const auto rows = engine.from(records());
  const State<std::uint64_t> digests(rows.size());
  auto emitted =
      rows.map(functor, broadcast(std::vector{7, -3, 5, 2}), digests).reduce_to_index(program_keys, sum<std::uint64_t>);
  require_ran_on(backend, engine);
  return {{digests.values().begin(), digests.values().end()}, emitted};
}

/// Returns how many of the programs were refused.
int check_programs(int first_seed, int count) {
  CAPTURE(first_seed, count);
  const std::vector tunings{cpu_shape(4, 1, 2), cpu_shape(16, 1, 3), cpu_shape(4, 4, 1), cpu_shape(1, 1, 4)};
  const Answer expected = run_programs(host(), first_seed, count);
  try {
    for (const Backend& backend : {gpu_shape(), cpu_shape(), tunings[first_seed / count % tunings.size()]}) {
      CAPTURE(backend);
      const Answer answer = run_programs(backend, first_seed, count);
      REQUIRE(answer.digests == expected.digests);
      REQUIRE(answer.emitted == expected.emitted);
    }
    return 0;
  } catch (const TraceError& error) {
    if (count == 1) {
      // No program changes a plain variable, so only its size can be held against it.
      CHECK_THAT(error.what(), ContainsSubstring("paths"));
      return 1;
    }
  }
  int refused = 0;
  for (int i = 0; i < count; ++i) refused += check_programs(first_seed + i, 1);
  return refused;
}

TEST_CASE("random functors agree on every back end or are refused", "[random]") {
  int first = 0;
  int count = 16;
  if (const char* seeds = std::getenv("YOKE_RANDOM_SEEDS")) std::istringstream(seeds) >> first >> count;
  int refused = 0;
  for (int done = 0; done < count; done += programs_per_kernel) {
    refused += check_programs(first + done, std::min(programs_per_kernel, count - done));
  }
  CHECK(refused <= count / 10);
}

}  // namespace
}  // namespace yoke::test
