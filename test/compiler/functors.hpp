#pragma once

// Running one functor everywhere. The host's answer is the reference: there it is plain C++.

#include <numeric>
#include <vector>

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

/// -20, -19... in an amount that fills two steps of the widest kernel and leaves a tail.
inline std::vector<int> integers() {
  std::vector<int> values(141);
  std::iota(values.begin(), values.end(), -20);
  return values;
}

/// Requires that `job(engine)` gives the host's answer in both kernel shapes, and returns that answer.
template <class Job>
auto same_everywhere(const Job& job, const std::vector<Backend>& others = kernel_backends()) {
  auto expected = job(Engine(host().options));
  for (const Backend& backend : others) {
    CAPTURE(backend);
    const Engine engine(backend.options);
    const auto answer = job(engine);
    require_ran_on(backend, engine);
    REQUIRE(answer == expected);
  }
  return expected;
}

/// The job that collects what `functor` returns for each of `integers()`.
template <class Functor>
auto on_integers(const Functor& functor) {
  return [functor](const Engine& engine) { return engine.from(integers()).transform(functor).collect(); };
}

/// Requires the same results everywhere, and returns the one for the record `x`.
template <class Functor>
auto result_for(int x, const Functor& functor) {
  return same_everywhere(on_integers(functor))[x - integers().front()];
}

/// Why a device will not take `functor`.
template <class Functor>
std::string refusal_of(const Functor& functor) {
  try {
    on_integers(functor)(Engine(cpu_shape().options));
  } catch (const TraceError& error) {
    return error.what();
  }
  return "it was accepted";
}

}  // namespace yoke::test
