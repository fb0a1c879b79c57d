#pragma once

// The order of sorted output. A sort key is a number, text, a row, or a tuple or plain struct of those, compared
// member by member. Text is compared by its bytes, and NaN comes after every number.

#include <bit>
#include <concepts>
#include <cstring>
#include <string_view>

#include "yoke/keys.hpp"
#include "yoke/records.hpp"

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
void encode_number(T number, GrowingBytes& bytes, bool is_reversed) {
  constexpr std::uint64_t sign = std::uint64_t{1} << (8 * sizeof(T) - 1);
  std::uint64_t bits = bits_of(number);
  if constexpr (std::is_floating_point_v<T>) {
    bits = (bits | sign) ^ (-std::uint64_t{number < 0});
  } else if constexpr (std::is_signed_v<T>) {
    bits ^= sign;
  }
  bits = __builtin_bswap64((is_reversed ? ~bits : bits) << (64 - 8 * sizeof(T)));
  std::memcpy(bytes.extend(sizeof(T)), &bits, sizeof(T));
}

void encode_text(std::string_view text, GrowingBytes& bytes, bool is_reversed);

/// Appends bytes that compare as the key does. No key's bytes begin with those of another of its type.
template <class K>
void encode_order(const K& key, GrowingBytes& bytes, bool is_reversed = false) {
  if constexpr (std::is_enum_v<K>) {
    encode_number(static_cast<std::underlying_type_t<K>>(key), bytes, is_reversed);
  } else if constexpr (ir::Scalar<K>) {
    encode_number(key, bytes, is_reversed);
  } else if constexpr (std::convertible_to<K, std::string_view>) {
    encode_text(key, bytes, is_reversed);
  } else if constexpr (requires { key.reversed; }) {
    detail::encode_order(key.reversed, bytes, !is_reversed);
  } else if constexpr (ir::View<K>) {
    for (const auto& element : key) detail::encode_order(std::tuple(true, element), bytes, is_reversed);
    encode_number(false, bytes, is_reversed);
  } else {
    std::apply([&](const auto&... member) { (detail::encode_order(member, bytes, is_reversed), ...); },
               ir::members(key));
  }
}

/// The yoke::EncodeKey that calls `encode(row, bytes)` for each row.
template <class Encode>
auto key_encoder(std::int64_t row_bytes, const Encode& encode) {
  return [row_bytes, &encode](const Records& records, GrowingBytes& bytes, std::int64_t* ends) {
    const std::byte* row = records.rows.get();
    for (const auto* last = ends + records.count; ends != last; row += row_bytes) {
      __builtin_prefetch(row + 2048);
      encode(row, bytes);
      *ends++ = bytes.size();
    }
  };
}

}  // namespace detail
}  // namespace yoke
