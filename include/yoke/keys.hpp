#pragma once

// Keys: numbers, Text, rows, and plain structs, pairs, tuples and arrays of those. These functions take plain and
// traced keys alike, and give the same result on every device.

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "yoke/context.hpp"
#include "yoke/math.hpp"

namespace yoke {

template <class K, class V>
struct KeyValue {
  K key;
  V value;
};

namespace detail {

template <bool traced, class T>
using Variable = std::conditional_t<traced, ir::Traced<T>, T>;

template <bool traced>
using Indices = std::conditional_t<traced, ir::Range<int>, Range<int>>;

/// Equal for equal numbers of one type, 0.0 and -0.0 included.
template <ir::Number N>
auto bits_of(const N& number) {
  using Plain = ir::Plain<N>;
  using Bits = std::conditional_t<sizeof(Plain) == 4, std::uint32_t, std::uint64_t>;
  if constexpr (!std::is_floating_point_v<Plain>) {
    return yoke::cast<std::uint64_t>(number);
  } else if constexpr (ir::TracedScalar<N>) {
    const ir::Value<Bits> bits(ir::define(ir::Op::Reinterpret, ir::type_of<Bits>(), {(number + Plain{0}).read()}));
    return yoke::cast<std::uint64_t>(bits);
  } else {
    return std::uint64_t{std::bit_cast<Bits>(number + Plain{0})};
  }
}

/// The `piece`-th 8 bytes of `text`, padded with zeros. A load that stays within a page cannot fault, and masking
/// one costs far less than a branch on the length.
[[gnu::no_sanitize("address", "thread")]] inline std::uint64_t piece_of(Text text, int piece) {
  const char* first = text.data() + std::ptrdiff_t{8} * piece;
  asm("" : "+r"(first));  // hides the size of the object from the optimiser
  const int size = std::min(text.size() - 8 * piece, 8);
  std::uint64_t bytes = 0;
  if (reinterpret_cast<std::uintptr_t>(first) % 4096 > 4088) [[unlikely]] {
    __builtin_memcpy(&bytes, first, size);
  } else {
    __builtin_memcpy(&bytes, first, 8);
  }
  return bytes & (~std::uint64_t{0} >> (64 - 8 * size));
}

inline ir::Value<std::uint64_t> piece_of(const ir::Span<char>& text, const ir::Value<int>& piece) {
  ir::Value<std::uint64_t> bytes;
  for (auto i : ir::Range<int>(0, yoke::min(text.size() - 8 * piece, 8))) {
    bytes |= yoke::cast<std::uint64_t>(yoke::cast<std::uint8_t>(text[8 * piece + i])) << (8 * i);
  }
  return bytes;
}

// Text is walked 8 bytes at a time, and any other row an element at a time.
template <class View, class Index>
  requires(!std::is_same_v<typename View::value_type, char>)
auto piece_of(const View& row, const Index& piece) {
  return row[piece];
}
template <class View>
auto pieces_in(const View& row) {
  if constexpr (std::is_same_v<typename View::value_type, char>) {
    return (row.size() + 7) >> 3;
  } else {
    return row.size();
  }
}

template <class Hash, class K>
void absorb(Hash& hash, const K& key) {
  ir::for_each_leaf(key, key, [&]<class Leaf>(const Leaf& leaf, const auto& /*same*/) {
    if constexpr (ir::View<Leaf>) {
      hash += yoke::cast<std::uint64_t>(leaf.size()) << 56 ^ yoke::cast<std::uint64_t>(leaf.size());
      for (auto i : Indices<ir::is_traced<Leaf>>(0, detail::pieces_in(leaf)))
        detail::absorb(hash, detail::piece_of(leaf, i));
    } else {
      hash = (hash ^ detail::bits_of(leaf)) * std::uint64_t{0x9e3779b97f4a7c15};
      hash ^= hash >> 32;
    }
  });
}

}  // namespace detail

/// 64 well-mixed bits. Not meant to withstand keys that were chosen to collide.
template <class K>
auto hash(const K& key) {
  detail::Variable<ir::is_traced<K>, std::uint64_t> hash = std::uint64_t{0x243f6a8885a308d3};
  detail::absorb(hash, key);
  hash *= std::uint64_t{0xd6e8feb86659fd93};
  return hash ^ (hash >> 32);
}

/// Whether two keys of one shape are equal, as in `yoke::equal(word, "the")`. A NaN equals itself.
template <class A, class B>
auto equal(const A& a, const B& b) {
  constexpr bool traced = ir::is_traced<A> || ir::is_traced<B>;
  detail::Variable<traced, bool> same = true;
  ir::for_each_leaf(a, b, [&]<class X, class Y>(const X& x, const Y& y) {
    if constexpr (ir::Number<X>) {
      using Common = std::common_type_t<ir::Plain<X>, ir::Plain<Y>>;
      same &= detail::bits_of(yoke::cast<Common>(x)) == detail::bits_of(yoke::cast<Common>(y));
    } else {
      using View = detail::Variable<traced, Row<typename std::conditional_t<ir::View<X>, X, Y>::value_type>>;
      const View left(x);
      const View right(y);
      same &= left.size() == right.size();
      for (auto i : detail::Indices<traced>(0, yoke::select(same, detail::pieces_in(left), 0))) {
        same &= yoke::equal(detail::piece_of(left, i), detail::piece_of(right, i));
      }
    }
  });
  return same;
}

}  // namespace yoke
