#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <limits>
#include <type_traits>

#include "yoke/ir/record.hpp"

namespace yoke::ir {

// Some misuses, such as `double y = x` or `std::max(x, 0.0)`, fail before any static_assert of ours can speak.
// The compiler then prints the value's full type, so this namespace carries the mend.
inline namespace use_auto_yoke_math_ctx_array_or_yoke_make {

template <Scalar T>
class Value;

template <class T>
struct PlainOf {
  using type = T;
};
template <class T>
struct PlainOf<Value<T>> {
  using type = T;
};

/// The C++ type that `T` stands for.
template <class T>
using Plain = typename PlainOf<std::remove_cvref_t<T>>::type;

template <class T>
concept TracedScalar = !std::is_same_v<Plain<T>, std::remove_cvref_t<T>>;

/// A number, plain or traced.
template <class T>
concept Number = Scalar<Plain<T>>;

template <class... Ts>
concept TracedOperands = (Number<Ts> && ...) && (TracedScalar<Ts> || ...);

template <class>
inline constexpr bool never = false;

/// The register that holds `number` converted to T.
template <Scalar T, Number N>
Handle operand(const N& number) {
  if constexpr (!TracedScalar<N>) {
    const auto converted = static_cast<T>(number);  // NOLINT(bugprone-signed-char-misuse): as C++ converts it
    std::int64_t bits = 0;
    std::memcpy(&bits, &converted, sizeof(T));
    return define(Op::Constant, type_of<T>(), {}, {.immediate = bits});
  } else if constexpr (type_of<T>() == type_of<Plain<N>>()) {
    return number.read();
  } else {
    return define(Op::Convert, type_of<T>(), {number.read()});
  }
}

/// A variable of type T that records what is done to it. Every copy is a new variable.
template <Scalar T>
class Value {
  template <class U>
  static constexpr bool asks_for_plain_number =
      !std::is_same_v<U, T> &&
      (std::is_same_v<U, long double> || std::is_same_v<U, std::ptrdiff_t> || std::is_same_v<U, std::size_t>);

 public:
  Value() : reg_(operand<T>(T{})) {}
  Value(const Value& other) : reg_(define(Op::Copy, type_of<T>(), {other.read()})) {}
  ~Value() = default;

  /// Implicit only where `condition ? value : number` would have type T on the host.
  template <Number N>
    requires std::same_as<std::common_type_t<T, Plain<N>>, T>
  Value(const N& number) : reg_(define(Op::Copy, type_of<T>(), {operand<T>(number)})) {}

  /// Takes over a register that nothing else refers to.
  explicit Value(Handle reg) : reg_(reg) {}
  /// Refers to an element of a local array.
  Value(Handle array, Handle index) : reg_(array), index_(index) {}

  Handle read() const { return index_.reg < 0 ? reg_ : define(Op::ArrayLoad, type_of<T>(), {reg_, index_}); }

  explicit operator bool() const { return fork(operand<bool>(*this)); }

  template <class U>
    requires asks_for_plain_number<U>
  operator U() const {
    static_assert(never<U>,
                  "a traced value is no plain number: write yoke::sqrt(x) for std::sqrt(x), and "
                  "ctx.array(table)[x] for table[x]");
    return {};
  }

  template <class U>
    requires(std::is_arithmetic_v<U> && !std::is_same_v<U, bool> && !asks_for_plain_number<U>)
  explicit operator U() const {
    static_assert(never<U>, "a traced value is no plain number: convert it with yoke::cast<T>(x)");
    return {};
  }

  Value& operator=(const Value& other) {  // NOLINT(bugprone-unhandled-self-assignment): x = x is recorded as such
    write(other.read());
    return *this;
  }
  template <Number N>
  Value& operator=(const N& number) {
    update<N>(number);
    return *this;
  }

  // clang-format off
  template <Number N> Value& operator+=(const N& n) { return update<N>(*this + n); }
  template <Number N> Value& operator-=(const N& n) { return update<N>(*this - n); }
  template <Number N> Value& operator*=(const N& n) { return update<N>(*this * n); }
  template <Number N> Value& operator/=(const N& n) { return update<N>(*this / n); }
  template <Number N> Value& operator%=(const N& n) { return update<T>(*this % n); }
  template <Number N> Value& operator&=(const N& n) { return update<T>(*this & n); }
  template <Number N> Value& operator|=(const N& n) { return update<N>(*this | n); }
  template <Number N> Value& operator^=(const N& n) { return update<N>(*this ^ n); }
  template <Number N> Value& operator<<=(const N& n) { return update<T>(*this << n); }
  template <Number N> Value& operator>>=(const N& n) { return update<T>(*this >> n); }
  // clang-format on

  Value& operator++() { return *this += 1; }
  Value& operator--() { return *this -= 1; }
  Value operator++(int) {
    Value before = *this;
    ++*this;
    return before;
  }
  Value operator--(int) {
    Value before = *this;
    --*this;
    return before;
  }

 private:
  /// Stores `number`, whose precision comes from an operand of type `Source`.
  template <class Source, class N>
  Value& update(const N& number) {
    using From = Plain<Source>;
    constexpr bool same_kind = std::is_floating_point_v<From> == std::is_floating_point_v<T>;
    constexpr bool narrows =
        same_kind ? TracedScalar<Source> && sizeof(From) > sizeof(T) : !std::is_floating_point_v<T>;
    static_assert(!narrows,
                  "this would narrow the value: start the variable with the wider type, as in ctx.var(0.0), or "
                  "convert with yoke::cast<T>(x)");
    write(operand<T>(number));
    return *this;
  }

  void write(Handle value) {
    if (index_.reg < 0) {
      assign(Op::Copy, reg_, {value});
    } else {
      assign(Op::ArrayStore, reg_, {value, index_});
    }
  }

  Handle reg_;
  Handle index_;
};

/// Applies `op` to `numbers`, each converted to `Operands`.
template <class Result, class Operands = Result, class... Ns>
Value<Result> apply(Op op, const Ns&... numbers) {
  return Value<Result>(define(op, type_of<Result>(), {operand<Operands>(numbers)...}));
}

/// The type in which C++ compares an A with a B.
template <class A, class B>
struct ComparedAs {
  using type = decltype(Plain<A>{} + Plain<B>{});
};
template <class A, class B>
  requires std::is_enum_v<Plain<A>> && std::same_as<Plain<A>, Plain<B>>
struct ComparedAs<A, B> {
  using type = decltype(std::underlying_type_t<Plain<A>>{} + 0);
};

#define YOKE_ARITHMETIC(symbol, op)                                       \
  template <class A, class B>                                             \
    requires TracedOperands<A, B>                                         \
  auto operator symbol(const A& a, const B& b) {                          \
    return ir::apply<decltype(Plain<A> {} symbol Plain<B>{1})>(op, a, b); \
  }
YOKE_ARITHMETIC(+, Op::Add)
YOKE_ARITHMETIC(-, Op::Subtract)
YOKE_ARITHMETIC(*, Op::Multiply)
YOKE_ARITHMETIC(/, Op::Divide)
YOKE_ARITHMETIC(%, Op::Remainder)
YOKE_ARITHMETIC(&, Op::And)
YOKE_ARITHMETIC(|, Op::Or)
YOKE_ARITHMETIC(^, Op::Xor)
YOKE_ARITHMETIC(<<, Op::ShiftLeft)
YOKE_ARITHMETIC(>>, Op::ShiftRight)
#undef YOKE_ARITHMETIC

#define YOKE_COMPARISON(symbol, op, left, right)                              \
  template <class A, class B>                                                 \
    requires TracedOperands<A, B>                                             \
  Value<bool> operator symbol(const A& a, const B& b) {                       \
    return ir::apply<bool, typename ComparedAs<A, B>::type>(op, left, right); \
  }
YOKE_COMPARISON(<, Op::Less, a, b)
YOKE_COMPARISON(>, Op::Less, b, a)
YOKE_COMPARISON(<=, Op::LessEqual, a, b)
YOKE_COMPARISON(>=, Op::LessEqual, b, a)
YOKE_COMPARISON(==, Op::Equal, a, b)
YOKE_COMPARISON(!=, Op::NotEqual, a, b)
#undef YOKE_COMPARISON

template <class T>
auto operator+(const Value<T>& a) {
  return ir::apply<decltype(+T{})>(Op::Copy, a);
}
template <class T>
auto operator-(const Value<T>& a) {
  return ir::apply<decltype(-T{})>(Op::Negate, a);
}
template <class T>
auto operator~(const Value<T>& a) {
  return ir::apply<decltype(~T{})>(Op::Complement, a);
}
template <class T>
Value<bool> operator!(const Value<T>& a) {
  return ir::apply<bool>(Op::Not, a);
}

}  // namespace use_auto_yoke_math_ctx_array_or_yoke_make
}  // namespace yoke::ir

// Generic code asks for std::numeric_limits<decltype(x)>, whose primary template would answer 0.
template <class T>
struct std::numeric_limits<yoke::ir::Value<T>> : std::numeric_limits<T> {};
