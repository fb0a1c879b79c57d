#pragma once

// scikit-learn's default tokens, as far as bytes tell: runs of two or more letters, digits or underscores, in lower
// case. Only ASCII is lowered, and beyond ASCII every UTF-8 character is a letter unless its block holds signs.

#include <array>
#include <cstdint>
#include <string_view>

#include "yoke/math.hpp"

namespace yoke::bayes {

/// Kept in models. Any change to the tokens needs a new name.
inline constexpr std::string_view tokeniser_name = "lower-case words 1";

/// In bytes. A longer word is cut.
inline constexpr int longest_word = 256;

/// What each byte adds to a word; 0 for one that ends it.
inline constexpr auto word_bytes = [] {
  std::array<std::uint8_t, 256> bytes{};
  for (int byte = 0; byte < 256; ++byte) {
    const bool stays = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' || byte >= 0x80;
    bytes[byte] = static_cast<std::uint8_t>(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : stays ? byte : 0);
  }
  return bytes;
}();

/// Whether the UTF-8 character whose first two bytes are `start` is punctuation, a symbol or an emoji.
auto is_sign(const auto& start) {
  auto within = [&](int first, int last) { return (start >= first) & (start <= last); };
  return yoke::cast<bool>(within(0xC280, 0xC2BF) | (start == 0xC397) | (start == 0xC3B7) | within(0xE280, 0xE2AF) |
                          (start == 0xE380) | within(0xEFB8, 0xEFB9) | (start == 0xF09F));
}

/// Calls `visit` with each word, which lasts as long as that call.
void for_each_token(const auto& ctx, const auto& text, const auto& visit) {
  const auto lowered = ctx.array(word_bytes);
  auto word = ctx.array(longest_word, char{});
  auto size = ctx.var(0);
  auto letters = ctx.var(0);
  auto in_word = ctx.var(false);
  auto byte_at = [&](const auto& i) {
    auto byte = ctx.var(0);
    ctx.when(i < text.size(), [&] { byte = yoke::cast<std::uint8_t>(text[i]); });
    return byte;
  };
  for (auto i : ctx.range(text.size() + 1)) {
    const auto byte = byte_at(i);
    const auto continues = (byte >> 6) == 2;
    in_word = yoke::select(continues, in_word, lowered[byte] != 0);
    ctx.when(byte >= 0xC0, [&] { in_word = !bayes::is_sign(byte << 8 | byte_at(i + 1)); });
    auto extend = [&] {
      ctx.when(size < longest_word, [&] { word[size++] = yoke::cast<char>(lowered[byte]); });
      letters += yoke::cast<int>(!continues);
    };
    auto end = [&] {
      ctx.when(letters >= 2, [&] { visit(word.slice(0, size)); });
      size = 0;
      letters = 0;
    };
    ctx.when(in_word, extend, end);
  }
}

}  // namespace yoke::bayes
