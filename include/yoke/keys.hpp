#pragma once

// Keys: numbers, Text, rows, and plain structs, pairs, tuples and arrays of those. These functions take plain and
// traced keys alike, and give the same result on every device.

#include <algorithm>
#include <array>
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

template <std::floating_point Float>
auto reinterpreted(Float number) {
  return std::bit_cast<std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>>(number);
}
template <class Float>
auto reinterpreted(const ir::Value<Float>& number) {
  return ir::apply<decltype(reinterpreted(Float{})), Float>(ir::Op::Reinterpret, number);
}

/// Equal for equal numbers of one type, 0.0 and -0.0 included, and for all NaNs.
template <ir::Number N>
auto bits_of(const N& number) {
  if constexpr (std::is_floating_point_v<ir::Plain<N>>) {
    const auto bits = yoke::cast<std::uint64_t>(detail::reinterpreted(number + ir::Plain<N>{0}));
    return yoke::select(yoke::isnan(number), ~std::uint64_t{0}, bits);
  } else {
    return yoke::cast<std::uint64_t>(number);
  }
}

/// A mask for so many bytes of a word, from -8 to 16.
inline std::uint64_t first_bytes(int size) {
  static constexpr std::array<std::int64_t, 4> ones_then_zeros{-1, -1, 0, 0};
  std::uint64_t mask = 0;
  std::memcpy(&mask, reinterpret_cast<const char*>(ones_then_zeros.data() + 2) - size, sizeof mask);
  return mask;
}

/// The `size` bytes from `first` on, which are at most `8 * pieces`, padded with zeros. `first` points into text that
/// is not empty, or to its end. A load that stays within a page cannot fault, and masking one costs far less than a
/// branch on the length.
template <int pieces>
#ifdef __SANITIZE_ADDRESS__
[[gnu::no_sanitize("address")]]
#endif
std::array<std::uint64_t, pieces>
padded_pieces(const char* first, int size) {
  asm("" : "+r"(first));  // hides the size of the object from the optimiser
  std::array<char, 8 * pieces> copy;
  // The end of text may be the start of a page that is not there.
  if ((reinterpret_cast<std::uintptr_t>(first) - 1) % 4096 >= 4096 - 8 * pieces) [[unlikely]] {
    copy = {};
    std::copy_n(first, size, copy.data());
    first = copy.data();
  }
  std::array<std::uint64_t, pieces> loaded{};
#pragma GCC unroll 2
  for (int i = 0; i < pieces; ++i) {
    std::uint64_t bytes = 0;
    __builtin_memcpy(&bytes, first + 8 * i, 8);
    loaded[i] = bytes & first_bytes(size - 8 * i);
  }
  return loaded;
}

/// The `piece`-th 8 bytes of `text`, padded with zeros. Only the first two may lie beyond it.
inline std::uint64_t piece_of(Text text, int piece) {
  if (std::uint64_t bytes = 0; piece >= 2) {
    const int at = std::min(8 * piece, text.size() - 8);
    std::memcpy(&bytes, text.data() + at, 8);
    return bytes >> 8 * (8 * piece - at);
  }
  if (text.size() == 0) [[unlikely]]
    return 0;
  const int at = std::min(8 * piece, text.size());
  return padded_pieces<1>(text.data() + at, std::min(text.size() - at, 8))[0];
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

/// Calls `visit` with the number of each piece of `row`, unless `wanted` is false. Most text fits in two pieces, so
/// it always has those, and the loop's end is rarely mispredicted.
template <class View, class Wanted, class Visit>
void for_each_piece(const View& row, const Wanted& wanted, const Visit& visit) {
  using Pieces = Indices<ir::is_traced<View>>;
  if constexpr (!std::is_same_v<typename View::value_type, char>) {
    for (auto i : Pieces(0, yoke::select(wanted, row.size(), 0))) visit(i);
  } else if constexpr (ir::is_traced<View>) {
    for (auto i : Pieces(0, yoke::select(wanted, yoke::max(((row.size() - 1) >> 3) + 1, 2), 0))) visit(i);
  } else if (wanted) {
    visit(0);
    visit(1);
    for (int i = 2; i <= (row.size() - 1) >> 3; ++i) visit(i);
  }
}

inline constexpr std::uint64_t hash_seed = 0x243f6a8885a308d3;

template <class Hash, class Size>
void absorb_size(Hash& hash, const Size& size) {
  hash += yoke::cast<std::uint64_t>(size) << 56 ^ yoke::cast<std::uint64_t>(size);
}

template <class Hash, class K>
void absorb(Hash& hash, const K& key) {
  ir::for_each_leaf(key, key, [&]<class Leaf>(const Leaf& leaf, const auto& /*same*/) {
    if constexpr (ir::View<Leaf>) {
      detail::absorb_size(hash, leaf.size());
      detail::for_each_piece(leaf, true, [&](const auto& i) { detail::absorb(hash, detail::piece_of(leaf, i)); });
    } else {
      hash = (hash ^ detail::bits_of(leaf)) * std::uint64_t{0x9e3779b97f4a7c15};
      hash ^= hash >> 32;
    }
  });
}

template <class Hash>
auto finish_hash(Hash& hash) {
  hash *= std::uint64_t{0xd6e8feb86659fd93};
  return hash ^ (hash >> 32);
}

}  // namespace detail

/// 64 well-mixed bits. Not meant to withstand keys that were chosen to collide.
template <class K>
auto hash(const K& key) {
  detail::Variable<ir::is_traced<K>, std::uint64_t> hash = detail::hash_seed;
  detail::absorb(hash, key);
  return detail::finish_hash(hash);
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
      detail::for_each_piece(left, same, [&](const auto& i) {
        same &= yoke::equal(detail::piece_of(left, i), detail::piece_of(right, i));
      });
    }
  });
  return same;
}

}  // namespace yoke
