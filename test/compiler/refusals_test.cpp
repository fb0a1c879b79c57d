// Functors that compile as C++ but cannot become kernels. Each is refused with its mend.

#include <atomic>
#include <optional>
#include <stdexcept>

#include "compiler/functors.hpp"

namespace yoke::test {
namespace {

const auto names_ctx_var = ContainsSubstring("ctx.var");

TEST_CASE("a plain variable that a traced loop changes is refused", "[refusals]") {
  SECTION("a counter") {
    auto functor = [](auto ctx, auto x) {
      int count = 0;
      for ([[maybe_unused]] auto i : ctx.range(x)) ++count;
      return x + count;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a first-time flag") {
    auto functor = [](auto ctx, auto x) {
      bool first = true;
      for (auto i : ctx.range(5)) {
        if (!first) x += i;
        first = false;
      }
      return x;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a limit that only a long run reaches") {
    const int limit = GENERATE(100, 4000, 9000);
    auto functor = [=](auto ctx, auto x) {
      int count = 0;
      for (auto i : ctx.range(10'000)) {
        if (++count > limit) break;
        x += i;
      }
      return x;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a limit in a loop of unknown length") {
    auto functor = [](auto ctx, auto x) {
      int count = 0;
      for (auto i : ctx.repeat()) {
        if (i > x || ++count > 100) break;
        x += 1;
      }
      return x;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a limit that only two loops together reach") {
    auto functor = [](auto ctx, auto x) {
      int count = 0;
      for (auto i : ctx.range(50)) {
        for (auto j : ctx.range(50)) {
          if (++count <= 2000) x += i ^ j;
        }
      }
      return x;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a change under many conditions") {
    auto functor = [](auto ctx, auto x) {
      int found = 0;
      for (auto i : ctx.range(2)) {
        bool all = true;
        for (int bit = 0; bit < 16 && all; ++bit) all = static_cast<bool>((x + i) >> bit & 1) == (bit % 2 == 0);
        if (all) found = 1;
      }
      return x + found;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
  SECTION("a pointer to one variable or another") {
    auto functor = [](auto ctx, auto x) {
      auto other = ctx.var(0);
      auto* target = &x;
      for (auto i : ctx.range(3)) *std::exchange(target, &other) += i + 1;
      return x;
    };
    CHECK_THAT(refusal_of(functor), names_ctx_var);
  }
}

TEST_CASE("a plain variable that ctx.when changes is refused", "[refusals]") {
  auto functor = [](auto ctx, auto x) {
    int bonus = 0;
    ctx.when(x > 3, [&] { bonus = 1; });
    return x + bonus;
  };
  CHECK_THAT(refusal_of(functor), names_ctx_var);
}

TEST_CASE("a value that outlives its loop or arm is refused", "[refusals]") {
  auto from_loop = [](auto ctx, auto x) {
    std::vector<decltype(x)> kept{x};
    for (auto i : ctx.range(3)) kept.push_back(x + i);
    return kept.back();
  };
  CHECK_THAT(refusal_of(from_loop), names_ctx_var);
  auto from_arm = [](auto ctx, auto x) {
    std::optional<decltype(x)> kept;
    ctx.when(x > 0, [&] { kept = x * 2; });
    return kept.value_or(x);
  };
  CHECK_THAT(refusal_of(from_arm), names_ctx_var);
}

TEST_CASE("too many branches in a row are refused, naming what does not fork", "[refusals]") {
  auto functor = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (int i = 0; i < 16; ++i) {
      if (x > i) total += i;
    }
    return total;
  };
  CHECK_THAT(refusal_of(functor), ContainsSubstring("yoke::select") && ContainsSubstring("ctx.when"));
}

TEST_CASE("a plain loop on a traced value is refused, naming ctx.repeat", "[refusals]") {
  auto halve = [](auto, auto x) {
    while (x > 1) x /= 2;
    return x;
  };
  CHECK_THAT(refusal_of(halve), ContainsSubstring("ctx.repeat()"));
  auto count = [](auto ctx, auto x) {
    auto total = ctx.var(0);
    for (int i = 0;; ++i) {
      if (i >= x) return total;
      total += i;
    }
  };
  CHECK_THAT(refusal_of(count), ContainsSubstring("ctx.repeat()"));
}

TEST_CASE("a ctx.repeat that nothing traced ends is refused", "[refusals]") {
  auto functor = [](auto ctx, auto x) {
    int count = 0;
    for (auto i : ctx.repeat()) {
      if (++count > 3) break;
      x += i;
    }
    return x;
  };
  CHECK_THAT(refusal_of(functor), names_ctx_var);
}

TEST_CASE("a value that escapes its trace is refused", "[refusals]") {
  auto functor = [](auto, auto x) {
    static const auto first = x;
    return x + first;
  };
  CHECK_THAT(refusal_of(functor), ContainsSubstring("kept after its functor returned"));
}

TEST_CASE("a functor that changes what it captures is refused", "[refusals]") {
  std::atomic<int> calls = 0;
  auto functor = [&](auto, auto x) { return x + ++calls; };
  CHECK_THAT(refusal_of(functor), ContainsSubstring("from one call to the next"));
  auto alternates = [&](auto ctx, auto x) {
    if (++calls % 2 == 0) x += 1;
    return x > 0 ? x : ctx.var(0);
  };
  CHECK_THAT(refusal_of(alternates), ContainsSubstring("must not change what it captures"));
}

TEST_CASE("a functor that can throw is refused", "[refusals]") {
  auto functor = [](auto, auto x) {
    if (x > 1000) throw std::range_error("too large");
    return x;
  };
  CHECK_THAT(refusal_of(functor), ContainsSubstring("too large") && ContainsSubstring("yoke::HostContext"));
}

TEST_CASE("a kernel of unreasonable size is refused", "[refusals]") {
  auto unrolled = [](auto, auto x) {
    for (int i = 0; i < 100'000; ++i) x ^= i;
    return x;
  };
  CHECK_THAT(refusal_of(unrolled), ContainsSubstring("ctx.range"));
  auto roomy = [](auto ctx, auto x) { return ctx.array(1 << 20, x)[x & 7]; };
  CHECK_THAT(refusal_of(roomy), ContainsSubstring("local arrays"));
}

TEST_CASE("a functor that takes HostContext may use any C++, and stays on the host", "[refusals]") {
  auto digits = [](HostContext auto, int x) { return static_cast<int>(std::to_string(x).size()); };
  const Engine engine(cpu_shape().options);
  CHECK(on_integers(digits)(engine).front() == 3);
  CHECK(records_on(engine, device_kind()) == 0);
  CHECK_THAT(notices(engine), ContainsSubstring("yoke::HostContext"));
}

}  // namespace
}  // namespace yoke::test
