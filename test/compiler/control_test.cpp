// Control flow that a tracer can merge wrongly.

#include "compiler/functors.hpp"

namespace yoke::test {
namespace {

/// The first i in [0, end) that passes, or -1.
auto find(auto ctx, auto end, auto passes) {
  for (auto i : ctx.range(end)) {
    if (passes(i)) return i;
  }
  return ctx.var(-1);
}

bool any(auto ctx, auto end, auto passes) {
  for (auto i : ctx.range(end)) {
    if (passes(i)) return true;
  }
  return false;
}

TEST_CASE("an inner break with nothing after its loop leaves only that loop", "[control]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (auto i : ctx.range(4)) {
      for (auto j : ctx.range(6)) {
        if (i + j > x) break;
        total += 1;
      }
    }
    return total;
  };
  CHECK(result_for(3, functor) == 4 + 3 + 2 + 1);
}

TEST_CASE("a helper returns from its own loop", "[control][oclgrind]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (auto i : ctx.range(1, 4)) {
      total = total * 100 + find(ctx, 9, [&](auto j) { return j * i >= x; });
      if (any(ctx, i, [&](auto j) { return j + 5 == x; })) total += 50;
    }
    return total;
  };
  CHECK(result_for(6, functor) == 6'53'52);
}

TEST_CASE("both arms of a branch hold loops", "[control]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    if (x % 2 == 0) {
      for (auto i : ctx.range(x)) total += i;
    } else {
      for (auto i : ctx.range(x, 9)) total += i;
    }
    return total + 1000;
  };
  CHECK(result_for(7, functor) == 1015);
}

TEST_CASE("a flag carries a break out of two loops", "[control]") {
  auto search = [](auto ctx, auto x, auto make_flag) {
    auto steps = ctx.var(0);
    for (auto i : ctx.range(5)) {
      auto found = make_flag();
      for (auto j : ctx.range(5)) {
        ++steps;
        if (i * j == x) {
          found = true;
          break;
        }
      }
      if (found) break;
    }
    return steps;
  };
  auto functor = [&](auto ctx, auto x) {
    return std::pair(search(ctx, x, [] { return false; }), search(ctx, x, [&] { return ctx.var(false); }));
  };
  CHECK(result_for(6, functor) == std::pair(14, 14));
}

TEST_CASE("continue, break and return meet in one loop", "[control][oclgrind]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (auto i : ctx.range(x)) {
      if (i % 3 == 0 || (i > 4 && x % 2 == 1)) continue;
      for (auto j : ctx.range(i)) {
        const auto product = i * j;
        if (product == x) return -product - total;
      }
      if (total > 40) break;
      total += i > 2 ? i : 100 - 99 * i;
    }
    return total;
  };
  CHECK(result_for(8, functor) == -8 - (1 - 98));
}

TEST_CASE("ctx.repeat runs until each record breaks", "[control]") {
  auto collatz = [](auto ctx, auto x) {
    auto steps = ctx.var(0);
    for (auto i : ctx.repeat()) {
      steps = i;
      if (x <= 1) break;
      x = x % 2 == 0 ? x / 2 : 3 * x + 1;
    }
    return steps;
  };
  CHECK(result_for(27, collatz) == 111);
}

TEST_CASE("a loop reads its bounds once, and yields a copy of its index", "[control]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (auto i : ctx.range(x)) {
      x -= 1;
      i *= 2;
      total += i;
    }
    return total;
  };
  CHECK(result_for(4, functor) == 12);
}

TEST_CASE("min, max, select and ctx.when add no paths", "[control]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (int i = 0; i < 20; ++i) {
      total += yoke::select(x > i, yoke::min(x, 1), yoke::max(x, 1000));
      ctx.when(
          x == i, [&] { total += 100; }, [&] { total -= 1; });
    }
    return total;
  };
  CHECK(result_for(19, functor) == 19 + 1000 + 100 - 19);
}

TEST_CASE("an inactive lane neither divides nor loads", "[control][oclgrind]") {
  const std::vector<int> table{10, 20, 30};
  auto functor = [&](auto ctx, auto x) {
    auto total = ctx.var(0);
    if (x != 0) total += 1000 / x + 1000 % x;
    const auto far = yoke::cast<std::int64_t>(x - 3) * (std::int64_t{1} << 40) + 1;
    if (x == 3) total += ctx.array(table)[far];
    const auto zero = ctx.var(0);
    if (x > 1000) total += 1 / zero;
    return total;
  };
  CHECK(result_for(3, functor) == 333 + 1 + 20);
}

TEST_CASE("every copy is a variable of its own", "[control]") {
  auto functor = [](auto ctx, auto x) {
    auto a = ctx.var(0);
    auto b = ctx.var(1);
    auto cells = ctx.array(2, 0);
    const auto first = a;
    auto& alias = b;
    for ([[maybe_unused]] auto i : ctx.range(x % 12)) {
      auto before = std::move(a);
      a = b;
      alias += before;
      cells[0] = before;
      auto cell = cells[0];
      cells[0] += 1;
      cells[1] = cell++;
    }
    if (x > 5) std::swap(a, b);
    return std::array{first, a, b, cells[0], cells[1]};
  };
  CHECK(result_for(6, functor) == std::array{0, 13, 8, 6, 5});
}

TEST_CASE("a noexcept functor can be traced", "[control]") {
  auto functor = [](auto ctx, auto x) noexcept { return find(ctx, 9, [&](auto i) noexcept { return i * i == x; }); };
  CHECK(result_for(49, functor) == 7);
}

}  // namespace
}  // namespace yoke::test
