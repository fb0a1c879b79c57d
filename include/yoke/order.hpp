#pragma once

// The order of sorted output. A sort key is a number, text, a row, or a tuple or plain struct of those, compared
// member by member. Text is compared by its bytes, and NaN comes after every number.

#include <bit>
#include <concepts>
#include <string>
#include <string_view>

#include "yoke/keys.hpp"

namespace yoke {

template <class T>
struct Descending {
  T reversed;
};

/// A sort key, or part of one, that puts the greatest first.
template <class T>
Descending<T> descending(T key) {
  return {std::move(key)};
}

namespace detail {

template <ir::Scalar T>
void encode_number(T number, std::string& bytes) {
  constexpr std::uint64_t sign = std::uint64_t{1} << (8 * sizeof(T) - 1);
  std::uint64_t bits = bits_of(number);
  if constexpr (std::is_floating_point_v<T>) {
    bits = number < 0 ? ~bits : bits | sign;
  } else if constexpr (std::is_signed_v<T>) {
    bits ^= sign;
  }
  bits = __builtin_bswap64(bits << (64 - 8 * sizeof(T)));
  bytes.append(reinterpret_cast<const char*>(&bits), sizeof(T));
}

void encode_text(std::string_view text, std::string& bytes);

/// Appends bytes that compare as the key does. No key's bytes begin with those of another of its type.
template <class K>
void encode_order(const K& key, std::string& bytes) {
  if constexpr (std::is_enum_v<K>) {
    encode_number(static_cast<std::underlying_type_t<K>>(key), bytes);
  } else if constexpr (ir::Scalar<K>) {
    encode_number(key, bytes);
  } else if constexpr (std::convertible_to<K, std::string_view>) {
    encode_text(key, bytes);
  } else if constexpr (requires { key.reversed; }) {
    const std::size_t start = bytes.size();
    detail::encode_order(key.reversed, bytes);
    for (char& byte : std::span(bytes).subspan(start)) byte = static_cast<char>(~byte);
  } else if constexpr (ir::View<K>) {
    for (const auto& element : key) detail::encode_order(element, bytes += '\1');
    bytes += '\0';
  } else {
    std::apply([&](const auto&... member) { (detail::encode_order(member, bytes), ...); }, ir::members(key));
  }
}

}  // namespace detail
}  // namespace yoke
