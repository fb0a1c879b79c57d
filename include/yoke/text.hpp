#pragma once

#include <algorithm>
#include <array>

#include "yoke/context.hpp"
#include "yoke/math.hpp"

namespace yoke {
namespace detail {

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
    std::array<int, window> edges;
    int start = -1;
    for (int at = 0; at < text.size(); at += std::min(window, text.size() - at)) {
      const int count =
          detail::word_edges({text.data() + at, std::min(window, text.size() - at)}, start >= 0, edges.data());
      for (int i = 0; i < count; ++i) {
        if (start < 0) start = at + edges[i++];
        if (i < count) visit(text.slice(std::exchange(start, -1), at + edges[i]));
      }
    }
    if (start >= 0) visit(text.slice(start, text.size()));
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
