#pragma once

// A struct, pair, tuple or std::array is traced as its leaves: scalars, and views such as Row and Text.

#include <algorithm>
#include <array>
#include <boost/pfr/core.hpp>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "yoke/ir/value.hpp"
#include "yoke/row.hpp"

namespace yoke::ir {

template <class S>
class Struct;
template <class T>
class Span;

/// A Row or its traced form.
template <class T>
concept View = requires(T& view) { view.slice(0, 0); };

template <class T>
concept TupleLike = requires { std::tuple_size<std::remove_const_t<T>>::value; };

template <class T>
struct TracedOf {
  static_assert(std::is_aggregate_v<T> && std::is_trivially_destructible_v<T>,
                "a value must be a number, an enum, a yoke::Text or yoke::Row, or a plain struct, pair, tuple or "
                "std::array of those");
  using type = Struct<T>;
};
template <Scalar T>
struct TracedOf<T> {
  using type = Value<T>;
};
template <class T, std::size_t n>
struct TracedOf<std::array<T, n>> {
  using type = std::array<typename TracedOf<T>::type, n>;
};
template <class A, class B>
struct TracedOf<std::pair<A, B>> {
  using type = std::pair<typename TracedOf<A>::type, typename TracedOf<B>::type>;
};
template <class... Ts>
struct TracedOf<std::tuple<Ts...>> {
  using type = std::tuple<typename TracedOf<Ts>::type...>;
};
template <class T>
struct TracedOf<Row<T>> {
  using type = Span<T>;
};
template <class T>
struct TracedOf<Span<T>> {
  using type = Span<T>;
};
template <class T>
struct TracedOf<Value<T>> {
  using type = Value<T>;
};
template <class S>
struct TracedOf<Struct<S>> {
  using type = Struct<S>;
};

/// The type that stands for T in a trace.
template <class T>
using Traced = typename TracedOf<std::remove_cvref_t<T>>::type;

/// References to the members of a plain or traced compound.
template <class T>
auto members(T& compound) {
  auto tie = [](auto&... member) { return std::tie(member...); };
  if constexpr (requires { compound.traced_members(); }) {
    return std::apply(tie, compound.traced_members());
  } else if constexpr (TupleLike<T>) {
    return std::apply(tie, compound);
  } else {
    return boost::pfr::structure_tie(compound);
  }
}

/// Calls `visit` with each pair of matching leaves in two values of the same shape.
template <class A, class B, class Visit>
void for_each_leaf(A& a, B& b, const Visit& visit) {
  if constexpr (Number<A> || View<A> || View<B>) {
    visit(a, b);
  } else {
    const auto left = ir::members(a);
    const auto right = ir::members(b);
    constexpr std::size_t count = std::tuple_size_v<decltype(left)>;
    static_assert(count == std::tuple_size_v<decltype(right)>, "these values have different numbers of members");
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (ir::for_each_leaf(std::get<i>(left), std::get<i>(right), visit), ...);
    }(std::make_index_sequence<count>{});
  }
}

template <class T, class Visit>
void for_each_view(T& value, const Visit& visit) {
  ir::for_each_leaf(value, value, [&]<class Leaf>(Leaf& leaf, auto& /*same*/) {
    if constexpr (View<Leaf>) visit(leaf);
  });
}

/// How deeply views nest in a plain T; 0 if it has none.
template <class T>
inline constexpr int view_depth = [] {
  if constexpr (Scalar<T>) {
    return 0;
  } else if constexpr (View<T>) {
    return 1 + view_depth<typename T::value_type>;
  } else {
    auto deepest = []<class... Ms>(std::tuple<Ms&...>*) { return std::max({0, view_depth<Ms>...}); };
    return deepest(static_cast<decltype(ir::members(std::declval<T&>()))*>(nullptr));
  }
}();

template <class Whole, class Part>
std::int64_t offset_in(const Whole& whole, const Part& part) {
  return reinterpret_cast<const char*>(&part) - reinterpret_cast<const char*>(&whole);
}

/// Calls `visit` with each leaf of `value` and the byte offset that it has in a plain T.
template <class T, class V, class Visit>
void for_each_offset(V& value, const Visit& visit) {
  const T layout{};
  ir::for_each_leaf(value, layout, [&](auto& leaf, const auto& plain) { visit(leaf, ir::offset_in(layout, plain)); });
}

template <class To, class From>
void assign_leaves(To& to, const From& from) {
  ir::for_each_leaf(to, from, [](auto& leaf, const auto& value) { leaf = value; });
}

/// New variables of type T that hold `value`, which may be plain or traced.
template <class T, class From>
Traced<T> lift(const From& value) {
  Traced<T> variables;
  ir::assign_leaves(variables, value);
  return variables;
}

template <class T>
inline constexpr bool is_traced = TracedScalar<T>;
template <class S>
inline constexpr bool is_traced<Struct<S>> = true;
template <class T>
inline constexpr bool is_traced<Span<T>> = true;
template <class T, std::size_t n>
inline constexpr bool is_traced<std::array<T, n>> = is_traced<T>;
template <class A, class B>
inline constexpr bool is_traced<std::pair<A, B>> = is_traced<A> || is_traced<B>;
template <class... Ts>
inline constexpr bool is_traced<std::tuple<Ts...>> = (is_traced<Ts> || ...);

/// The user's struct S in a trace. Structured bindings and yoke::field reach its members.
template <class S>
class Struct {
 public:
  using Members = Traced<decltype(boost::pfr::structure_to_tuple(std::declval<S>()))>;

  /// As S{}: members start at 0, unless S gives them initialisers.
  Struct() {
    const S initial{};
    ir::for_each_leaf(*this, initial, []<class Leaf>(auto& leaf, const Leaf& value) {
      if constexpr (Scalar<Leaf>) {
        if (value != Leaf{}) leaf = value;
      }
    });
  }
  Struct(const S& plain) { ir::assign_leaves(*this, plain); }

  Members& traced_members() { return members_; }
  const Members& traced_members() const { return members_; }

  template <std::size_t i>
  auto& get() {
    return std::get<i>(members_);
  }
  template <std::size_t i>
  const auto& get() const {
    return std::get<i>(members_);
  }

  /// The member that `pointer` names.
  template <class M>
  Traced<M>& member(M S::*pointer) {
    const S layout{};
    const auto plain = ir::members(layout);
    Traced<M>* found = nullptr;
    auto test = [&]<class P>(const P& candidate, auto& traced) {
      if constexpr (std::is_same_v<P, M>) {
        if (&candidate == &(layout.*pointer)) found = &traced;
      }
    };
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (test(std::get<i>(plain), get<i>()), ...);
    }(std::make_index_sequence<std::tuple_size_v<Members>>{});
    return *found;
  }
  template <class M>
  const Traced<M>& member(M S::*pointer) const {
    return const_cast<Struct&>(*this).member(pointer);
  }

 private:
  Members members_;
};

}  // namespace yoke::ir

template <class S>
struct std::tuple_size<yoke::ir::Struct<S>> : std::tuple_size<typename yoke::ir::Struct<S>::Members> {};
template <std::size_t i, class S>
struct std::tuple_element<i, yoke::ir::Struct<S>> : std::tuple_element<i, typename yoke::ir::Struct<S>::Members> {};
