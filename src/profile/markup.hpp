#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace yoke::profile {

/// HTML or SVG. Text gets into it only as an argument of `markup`, which escapes it.
struct Markup {
  std::string html;

  void operator+=(const Markup& more) { html += more.html; }
};

inline std::string embedded(const Markup& part) { return part.html; }
inline std::string embedded(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}
template <class Number>
  requires std::is_arithmetic_v<Number>
Number embedded(Number number) {
  return number;
}

/// fmt::format on a pattern that is itself markup.
template <class... Parts>
Markup markup(fmt::format_string<decltype(embedded(std::declval<const Parts&>()))...> pattern, const Parts&... parts) {
  return {fmt::format(pattern, embedded(parts)...)};
}

}  // namespace yoke::profile
