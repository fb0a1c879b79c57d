#pragma once

// Seeded program trees, which random_interpreter.hpp runs as functors.

#include <cstdint>
#include <vector>

#include "yoke/math.hpp"

namespace yoke::test {

inline constexpr int number_types = 9;
/// The length of a record, of the broadcast table and of the local array. A power of two.
inline constexpr int program_columns = 4;

/// Any expression fits anywhere: the interpreter converts, and keeps clear of undefined behaviour.
struct Expression {
  enum Kind { Constant, Variable, Column, Table, Element, Cast, Unary, Binary, Compare, Select, Ternary, And, Or };

  Kind kind = Constant;
  std::uint32_t choice = 0;  // of the value, variable, type or operator
  std::vector<Expression> operands = {};
};

struct Step {
  enum Kind { Let, Assign, Store, Observe, Emit, If, When, Range, Repeat, Call, Break, Continue, Return };

  Kind kind;
  std::uint32_t variable = 0;
  Expression first = {};
  Expression second = {};
  std::vector<Step> body = {};
  std::vector<Step> otherwise = {};
};

using Steps = std::vector<Step>;

class ProgramGenerator {
 public:
  explicit ProgramGenerator(std::uint64_t seed) : seed_(seed) {}

  /// Declares a few variables, works on them in a helper that may return early, and observes them all.
  Steps program() {
    Steps steps;
    Scope scope;
    for (; scope.variables < 4; ++scope.variables) steps.push_back({Step::Let, 0, typed(expression(scope, 1))});
    steps.push_back(call(scope, 3 + below(3)));
    for (std::uint32_t i = 0; i < scope.variables; ++i) steps.push_back({Step::Observe, 0, {Expression::Variable, i}});
    return steps;
  }

 private:
  struct Scope {
    std::uint32_t variables = 0;
    int depth = 0;
    bool in_loop = false;
    bool in_call = false;
    bool uniform = false;  // prefers values that all records share, which kernels keep out of their lanes
  };

  std::uint32_t below(std::uint32_t limit) { return random_bits(seed_, ++draws_) % limit; }
  bool one_in(std::uint32_t odds) { return below(odds) == 0; }
  /// Plain branches multiply the paths to trace, so a program gets only a few.
  bool may_fork() { return forks_left_-- > 0; }

  Expression typed(Expression value) { return {Expression::Cast, below(number_types), {std::move(value)}}; }
  Expression constant() { return {Expression::Constant, below(1000)}; }
  std::uint32_t variable(const Scope& scope) { return one_in(3) ? scope.variables - 1 : below(scope.variables); }

  Expression leaf(const Scope& scope) {
    const std::uint32_t roll = below(10);
    if (roll < 5 && scope.variables > 0) return {Expression::Variable, variable(scope)};
    if (roll < 8) return {scope.uniform ? Expression::Table : Expression::Column, 0, {constant()}};
    return one_in(3) ? typed(constant()) : constant();
  }

  Expression expression(const Scope& scope, int depth) {
    if (depth == 0) return leaf(scope);
    auto operand = [&] { return expression(scope, static_cast<int>(below(depth))); };
    const std::uint32_t roll = below(16);
    if (roll < 3) return {Expression::Kind(Expression::Column + roll), 0, {operand()}};
    if (roll < 5) return typed(operand());
    if (roll < 7) return {Expression::Unary, below(1000), {operand()}};
    if (roll < 8) return {Expression::Compare, below(1000), {operand(), operand()}};
    if (roll < 9) {
      const auto kind = one_in(2) && may_fork() ? Expression::Ternary : Expression::Select;
      return {kind, 0, {condition(scope), operand(), operand()}};
    }
    return {Expression::Binary, below(1000), {operand(), operand()}};
  }

  Expression condition(Scope scope) {
    scope.uniform = scope.uniform || one_in(6);
    if (one_in(6) && may_fork()) {
      return {one_in(2) ? Expression::And : Expression::Or, 0, {condition(scope), condition(scope)}};
    }
    return {Expression::Compare, below(1000), {expression(scope, static_cast<int>(below(2))), leaf(scope)}};
  }

  Expression bound(Scope scope) {
    scope.uniform = one_in(3);
    return one_in(3) ? constant() : expression(scope, static_cast<int>(below(2)));
  }

  Steps block(Scope scope, std::uint32_t length) {
    ++scope.depth;
    Steps steps;
    while (steps.size() < length) {
      steps.push_back(step(scope));
      scope.variables += steps.back().kind == Step::Let ? 1 : 0;
    }
    return steps;
  }

  Steps arm(const Scope& scope) {
    Steps steps = block(scope, below(3));
    if (scope.in_loop && one_in(2)) {
      steps.push_back({one_in(3) ? Step::Continue : Step::Break});
    } else if (scope.in_call && one_in(3)) {
      steps.push_back({Step::Return, 0, leaf(scope)});
    }
    return steps;
  }

  Step call(Scope scope, std::uint32_t length) {
    scope.in_loop = false;
    scope.in_call = true;
    return {Step::Call, variable(scope), {}, {}, block(scope, length)};
  }

  static Scope inside_loop(Scope scope) {
    scope.in_loop = true;
    ++scope.variables;  // the index
    return scope;
  }

  /// An inner loop that sums into a variable of the outer one: the form that is unrolled and jammed.
  Step reduction(const Scope& scope) {
    Scope outer = inside_loop(scope);
    Steps body{{Step::Let, 0, typed(leaf(outer))}};
    const Expression sum{Expression::Variable, outer.variables++};
    const Expression term{Expression::Binary, below(1000), {sum, expression(inside_loop(outer), 1)}};
    body.push_back({Step::Range, 0, {}, constant(), {{Step::Assign, sum.choice, term}}});
    body.push_back({Step::Assign, variable(scope), {Expression::Binary, below(1000), {sum, leaf(scope)}}});
    outer.depth += 2;
    body.push_back(step(outer));
    return {Step::Range, 0, one_in(2) ? constant() : Expression{}, {Expression::Table, 0, {constant()}}, body};
  }

  Step step(Scope scope) {
    const std::uint32_t roll = scope.depth > 4 || --steps_left_ < 0 ? below(8) : below(21);
    if (roll < 4) return {Step::Assign, variable(scope), expression(scope, 2)};
    if (roll < 5) return {Step::Let, 0, expression(scope, 2)};
    if (roll < 6) return {Step::Store, 0, leaf(scope), expression(scope, 1)};
    if (roll < 8) return {one_in(2) ? Step::Observe : Step::Emit, 0, leaf(scope), leaf(scope)};
    if (roll < 14 && may_fork())
      return {Step::If, 0, condition(scope), {}, arm(scope), one_in(2) ? arm(scope) : Steps{}};
    if (roll < 15) {
      scope.in_loop = scope.in_call = false;
      return {Step::When, 0, condition(scope), {}, arm(scope), arm(scope)};
    }
    if (roll < 16) return call(scope, 1 + below(2));
    if (roll < 17) return reduction(scope);
    const auto kind = one_in(4) && may_fork() ? Step::Repeat : Step::Range;
    return {kind, 0, one_in(3) ? bound(scope) : Expression{}, bound(scope), block(inside_loop(scope), 1 + below(3))};
  }

  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
  int forks_left_ = 7;
  int steps_left_ = 14;
};

}  // namespace yoke::test
