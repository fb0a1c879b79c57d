#pragma once

// Building and reading the user's own structs inside a functor. Structured bindings work as well.

#include <tuple>
#include <type_traits>

#include "yoke/ir/structure.hpp"

namespace yoke {

/// S{members...}, for members that may be traced.
template <class S, class... Members>
auto make(const Members&... members) {
  std::conditional_t<(ir::is_traced<Members> || ...), ir::Traced<S>, S> made{};
  const auto values = std::tie(members...);
  ir::assign_leaves(made, values);
  return made;
}

/// A reference to `object.*member`, for an object that may be traced: `yoke::field(trade, &Trade::price)`.
template <class Object, class S, class M>
auto& field(Object&& object, M S::*member) {
  if constexpr (ir::is_traced<std::remove_cvref_t<Object>>) {
    return object.member(member);
  } else {
    return object.*member;
  }
}

}  // namespace yoke
