#pragma once

// Runs a program tree as a functor would, with C++'s own branches, loops and operators. Walking the tree is plain code,
// so a trace sees only the program.

#include <deque>
#include <optional>
#include <variant>

#include "compiler/random_program.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

inline constexpr int program_keys = 8;

template <class Context, class Record, class Table>
class Interpreter {
  template <class T>
  using Var = decltype(std::declval<Context>().var(T{}));
  using Number = std::variant<Var<bool>, Var<std::int8_t>, Var<std::uint16_t>, Var<int>, Var<unsigned>,
                              Var<std::int64_t>, Var<std::uint64_t>, Var<float>, Var<double>>;
  static_assert(std::variant_size_v<Number> == number_types);

 public:
  Interpreter(const Context& ctx, const Record& record, const Table& table)
      : ctx_(ctx), record_(record), table_(table), array_(ctx.array(program_columns, 1)) {}

  /// A hash of everything that the program observes.
  Var<std::uint64_t> digest(const Steps& program) {
    run(program);
    return digest_;
  }

 private:
  enum class Flow { Next, Break, Continue, Return };

  template <class N>
  static constexpr bool is_real = std::is_floating_point_v<ir::Plain<N>>;

  template <class N>
  static Number number(const N& value) {
    return Number(std::in_place_type<Var<ir::Plain<N>>>, value);
  }

  /// A float that an integer type may not hold becomes 0 first.
  template <class T>
  static Var<T> as(const Number& any) {
    auto convert = []<class N>(const N& x) -> Var<T> {
      if constexpr (is_real<N> && std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        constexpr float limit = sizeof(T) < 4 ? 100 : 1e9;
        return cast<T>(select((x > (std::is_signed_v<T> ? -limit : 0)) & (x < limit), x, 0));
      } else {
        return cast<T>(x);
      }
    };
    return std::visit(convert, any);
  }

  template <std::size_t i = 0>
  static Number as(std::size_t type, const Number& any) {
    if constexpr (i + 1 < number_types) {
      if (type != i) return as<i + 1>(type, any);
    }
    return number(as<ir::Plain<std::variant_alternative_t<i, Number>>>(any));
  }

  /// `x` in its own type, made small enough that arithmetic in `Result` cannot overflow.
  template <class Result, class N>
  static N tame(const N& x) {
    using T = ir::Plain<N>;
    if constexpr (is_real<Result> || std::is_unsigned_v<Result> || sizeof(T) == 1) {
      return x;
    } else if constexpr (std::is_signed_v<T>) {
      return cast<T>(cast<std::int16_t>(x));
    } else {
      return cast<T>(x & 0x3fff);
    }
  }

  template <class N>
  static Number unary(std::uint32_t choice, const N& x) {
    if (choice % 5 == 0) return number(!x);
    if (choice % 5 == 1) return number(-tame<decltype(-ir::Plain<N>{})>(x));
    if constexpr (is_real<N>) {
      if (choice % 5 == 2) return number(x * 0.37F);
      return number(choice % 5 == 3 ? yoke::floor(x) : yoke::sqrt(yoke::abs(x)));
    } else if constexpr (std::is_same_v<ir::Plain<N>, bool>) {
      return number(+x);
    } else {
      if (choice % 5 == 2) return number(yoke::popcount(x));
      return choice % 5 == 3 ? number(~x) : number(x * 0x9e3779b97f4a7c15U);
    }
  }

  template <class A, class B>
  Number binary(std::uint32_t choice, const A& a, const B& b) const {
    using Result = decltype(ir::Plain<A>{} + ir::Plain<B>{});
    const std::uint32_t op = choice % (is_real<Result> ? 5 : 11);
    if (op == 0) return number(tame<Result>(a) + tame<Result>(b));
    if (op == 1) return number(tame<Result>(a) - tame<Result>(b));
    if (op == 2) return number(tame<Result>(a) * tame<Result>(b));
    if (op == 3) return number(yoke::max(cast<Result>(a), cast<Result>(b)));
    if constexpr (is_real<Result>) {
      return number(a / b);
    } else {
      if (op == 4) return number(a & b);
      if (op == 5) return number(a | b);
      if (op == 6) return number(a ^ b);
      if (op == 7) return number(a << (b & 31));
      if (op == 8) return number(a >> (b & 31));
      auto quotient = ctx_.var(Result{1});
      ctx_.when(b > 0, [&] { quotient = op == 9 ? a / b : a % b; });
      return number(quotient);
    }
  }

  template <class A, class B>
  static Var<bool> compare(std::uint32_t choice, const A& a, const B& b) {
    if (choice % 8 < 2) return a < b;
    if (choice % 8 < 4) return a > b;
    if (choice % 8 < 6) return choice % 2 == 0 ? a <= b : a >= b;
    return choice % 2 == 0 ? a == b : a != b;
  }

  Var<bool> test(const Expression& e) { return as<bool>(value(e)); }
  /// In [0, limit), for a power of two.
  Var<int> index(const Expression& e, int limit) {
    if (e.kind == Expression::Constant) return static_cast<int>(e.choice % limit);
    return as<int>(value(e)) & (limit - 1);
  }

  Number value(const Expression& e) {
    const std::vector<Expression>& in = e.operands;
    switch (e.kind) {
      case Expression::Constant:
        return number(e.choice % 16 == 15 ? std::numeric_limits<int>::min() : static_cast<int>(e.choice % 16) - 4);
      case Expression::Variable:
        return variables_[e.choice];
      case Expression::Column:
        return number(record_[index(in[0], program_columns)]);
      case Expression::Table:
        return number(table_[index(in[0], program_columns)]);
      case Expression::Element:
        return number(array_[index(in[0], program_columns)]);
      case Expression::Cast:
        return as(e.choice, value(in[0]));
      case Expression::Unary:
        return std::visit([&](const auto& x) { return unary(e.choice, x); }, value(in[0]));
      case Expression::And:
        return number(test(in[0]) && test(in[1]));
      case Expression::Or:
        return number(test(in[0]) || test(in[1]));
      case Expression::Ternary:
        return number(test(in[0]) ? as<int>(value(in[1])) : as<int>(value(in[2])));
      case Expression::Select: {
        const Var<bool> condition = test(in[0]);
        const Number yes = value(in[1]);
        const Number no = as(yes.index(), value(in[2]));
        return std::visit([&]<class N>(const N& x) { return number(select(condition, x, std::get<N>(no))); }, yes);
      }
      default: {
        const Number left = value(in[0]);
        auto apply = [&](const auto& a, const auto& b) {
          return e.kind == Expression::Compare ? number(compare(e.choice, a, b)) : binary(e.choice, a, b);
        };
        return std::visit(apply, left, value(in[1]));
      }
    }
  }

  void assign(std::uint32_t variable, const Number& from) {
    std::visit([&]<class N>(N& to) { to = as<ir::Plain<N>>(from); }, variables_[variable]);
  }

  static Var<std::uint64_t> bits(const Number& any) {
    auto scaled = []<class N>(const N& x) { return is_real<N> ? number(x * 65536.0) : number(x); };
    return cast<std::uint64_t>(as<std::int64_t>(std::visit(scaled, any)));
  }

  Flow run(const Steps& steps, std::optional<Number> loop_index = {}) {
    const std::size_t outer = variables_.size();
    if (loop_index) variables_.push_back(*loop_index);
    Flow flow = Flow::Next;
    for (auto step = steps.begin(); step != steps.end() && flow == Flow::Next; ++step) flow = run(*step);
    while (variables_.size() > outer) variables_.pop_back();
    return flow;
  }

  template <class Indices, class IsDone>
  Flow loop(const Steps& body, const Indices& indices, const IsDone& is_done) {
    for (auto i : indices) {
      if (is_done(i)) break;
      const Flow flow = run(body, number(i));
      if (flow == Flow::Break) break;
      if (flow == Flow::Return) return flow;
    }
    return Flow::Next;
  }

  Flow run(const Step& s) {
    switch (s.kind) {
      case Step::Let:
        variables_.push_back(value(s.first));
        break;
      case Step::Assign:
        assign(s.variable, value(s.first));
        break;
      case Step::Store:
        array_[index(s.first, program_columns)] = as<int>(value(s.second));
        break;
      case Step::Observe:
        digest_ = digest_ * 1000003U + bits(value(s.first));
        break;
      case Step::Emit: {
        const Var<int> key = index(s.first, program_keys);
        ctx_.emit(key, bits(value(s.second)));
        break;
      }
      case Step::If:
        return test(s.first) ? run(s.body) : run(s.otherwise);
      case Step::When:
        ctx_.when(
            test(s.first), [&] { run(s.body); }, [&] { run(s.otherwise); });
        break;
      case Step::Range: {
        const Var<int> begin = index(s.first, 4);
        return loop(s.body, ctx_.range(begin, index(s.second, 8)), [](const auto&) { return false; });
      }
      case Step::Repeat:
        return loop(s.body, ctx_.repeat(), [end = index(s.second, 8)](const auto& i) { return i >= end; });
      case Step::Call:
        if (run(s.body) == Flow::Return) assign(s.variable, *returned_);
        break;
      case Step::Break:
        return Flow::Break;
      case Step::Continue:
        return Flow::Continue;
      case Step::Return:
        returned_.emplace(value(s.first));
        return Flow::Return;
    }
    return Flow::Next;
  }

  const Context& ctx_;
  const Record& record_;
  const Table& table_;
  decltype(std::declval<Context>().array(0, 0)) array_;
  Var<std::uint64_t> digest_{};
  std::deque<Number> variables_;
  std::optional<Number> returned_;
};

}  // namespace yoke::test
