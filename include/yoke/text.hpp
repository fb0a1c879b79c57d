#pragma once

#include <algorithm>
#include <array>

#include "yoke/context.hpp"
#include "yoke/math.hpp"

namespace yoke {
namespace detail {

/// How many positions may be written after the last that counts.
inline constexpr int marks_overrun = 16;

/// Writes the positions at which `text` turns from white space to a word or back, and returns how many there are.
int word_edges(Text text, bool starts_in_word, int* edges);

}  // namespace detail

/// Space, tab, line feed, vertical tab, form feed or carriage return, in any locale.
template <ir::Number Byte>
auto is_space(const Byte& byte) {
  return yoke::cast<bool>((byte == ' ') | ((byte >= '\t') & (byte <= '\r')));
}

/// Calls `visit` with each run of bytes between ASCII white space.
template <class Context, class View, class Visit>
void for_each_word(const Context& ctx, const View& text, const Visit& visit) {
  if constexpr (Context::on_host) {
    constexpr int window = 2048;
    // The first is the start of a word that began in an earlier window.
    std::array<int, 1 + window + 1 + detail::marks_overrun> edges;
    bool is_in_word = false;
    for (int at = 0, size = 0; at < text.size(); at += size) {
      size = std::min(window, text.size() - at);
      int* end = edges.data() + int{is_in_word};
      end += detail::word_edges({text.data() + at, size}, is_in_word, end);
      if (at + size == text.size()) *end++ = size;
      const int* edge = edges.data();
      for (; end - edge >= 2; edge += 2) visit(text.slice(at + edge[0], at + edge[1]));
      is_in_word = edge != end;
      if (is_in_word) edges[0] = *edge - size;
    }
  } else {
    auto start = ctx.var(0);
    for (auto i : ctx.range(text.size() + 1)) {
      auto ends = ctx.var(true);
      ctx.when(i < text.size(), [&] { ends = yoke::is_space(text[i]); });
      ctx.when(ends & (start < i), [&] { visit(text.slice(start, i)); });
      start = yoke::select(ends, i + 1, start);
    }
  }
}

}  // namespace yoke
