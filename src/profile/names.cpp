#include "profile/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/core/demangle.hpp>

namespace yoke::profile {
namespace {

/// Calls `visit` with the position of each character and the number of brackets around it. A bracket is inside itself.
template <class Visit>
void for_each_depth(std::string_view type, const Visit& visit) {
  int depth = 0;
  for (std::size_t i = 0; i < type.size(); ++i) {
    depth += boost::is_any_of("<({[")(type[i]) ? 1 : 0;
    visit(i, depth);
    depth -= boost::is_any_of(">)}]")(type[i]) && depth > 0 ? 1 : 0;
  }
}

/// The whole type if it has no such argument.
std::string_view template_argument(std::string_view type, std::size_t index) {
  std::vector<std::size_t> marks;
  for_each_depth(type, [&](std::size_t i, int depth) {
    if (depth == 1 && boost::is_any_of("<,>")(type[i])) marks.push_back(i);
  });
  if (index + 1 >= marks.size()) return type;
  const std::size_t begin = type.find_first_not_of(' ', marks[index] + 1);
  return type.substr(begin, marks[index + 1] - begin);
}

}  // namespace

std::string_view name_of(Profile::Activity activity) {
  constexpr std::array names{"read", "parse", "map", "transfer", "discard", "combine", "finish", "build", "probe"};
  return names.at(static_cast<std::size_t>(activity));
}

std::string functor_name(const std::string& mangled) {
  const std::string whole = boost::core::demangle(mangled.c_str());
  // A stage's identity is a tuple of its emits, functor and arguments; transform and filter wrap the user's functor.
  std::string_view type = template_argument(whole, 1);
  while (type.starts_with("yoke::detail::") && template_argument(type, 0) != type) type = template_argument(type, 0);

  std::string outline;
  for_each_depth(type, [&](std::size_t i, int depth) {
    if (depth == 0) outline += type[i];
  });
  std::vector<std::string> words;
  boost::split(words, outline, boost::is_any_of(":*& "));
  // Clang calls a lambda $_0.
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word.starts_with('$') || word == "const" || word == "operator";
  });
  return words.empty() ? "lambda" : words.back();
}

std::string amount(double number, std::string_view unit) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 0;
  for (; number >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) number /= 1000;
  return boost::trim_right_copy(fmt::format("{:.3g} {}{}", number, prefixes.at(prefix), unit));
}

std::string duration(double seconds) {
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995 || seconds <= 0) return fmt::format("{:.3g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3f} ms", seconds * 1e3);
}

std::string percent(double fraction) {
  return fraction > 0 && fraction < 0.00995 ? fmt::format("{:.1f}%", 100 * fraction)
                                            : fmt::format("{:.0f}%", 100 * fraction);
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace yoke::profile
