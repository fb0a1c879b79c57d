#include "cli/flags.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <cmath>
#define CXXOPTS_NO_REGEX
#include <cxxopts.hpp>
#include <limits>

#include "yoke/error.hpp"

namespace yoke::cli {
namespace {

std::string long_name(const Flag& flag) { return flag.names.substr(flag.names.find(',') + 1); }

std::string spelling(const std::string& name) { return (name.size() == 1 ? "-" : "--") + name; }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream >> std::ws, part, separator);) parts.push_back(part);
  return parts;
}

std::string checked_choice(const Flag& flag, const std::string& value) {
  const bool is_choice = flag.value.find('|') != std::string::npos && flag.value == boost::to_lower_copy(flag.value);
  if (!is_choice) return value;
  std::string word = boost::to_lower_copy(value);
  if (std::ranges::count(split(flag.value, '|'), word) > 0) return word;
  throw UsageError(fmt::format("{} takes {}, not \"{}\"", spelling(long_name(flag)), flag.value, value));
}

}  // namespace

Flags::Flags(const std::string& usage, const std::string& summary, const std::vector<FlagGroup>& groups,
             Arguments arguments) {
  cxxopts::Options parser(usage, summary + '\n');
  parser.custom_help("[OPTION...]").set_width(110).add_options()("h,help", "Show this help");
  std::vector<std::string> titles{""};
  for (const auto& [title, flags] : groups) {
    if (!title.empty()) titles.push_back(title);
    for (const Flag& flag : flags) {
      const auto value = flag.value.empty() ? cxxopts::value<bool>() : cxxopts::value<std::string>();
      const std::string help = flag.help + (flag.fallback.empty() ? "" : " (default: " + flag.fallback + ')');
      parser.add_options(title)(flag.names, help, value, flag.value);
    }
  }

  try {
    const cxxopts::ParseResult parsed = parser.parse(static_cast<int>(arguments.size()), arguments.data());
    if (parsed.count("help") > 0) {
      fmt::print("{}", parser.help(titles));
      throw HelpShown{};
    }
    operands_ = parsed.unmatched();
    for (const FlagGroup& group : groups) {
      for (const Flag& flag : group.flags) {
        const std::string name = long_name(flag);
        if (!flag.fallback.empty()) values_[name] = flag.fallback;
        if (parsed.count(name) == 0 || (flag.value.empty() && !parsed[name].as<bool>())) continue;
        values_[name] = flag.value.empty() ? "" : checked_choice(flag, parsed[name].as<std::string>());
      }
    }
  } catch (const cxxopts::exceptions::exception& error) {
    throw UsageError(error.what());
  }
}

const std::string& Flags::text(const std::string& name) const {
  if (!has(name)) throw UsageError(spelling(name) + " is required");
  return values_.at(name);
}

double Flags::number(const std::string& name) const {
  const std::string& given = text(name);
  double value = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (error != std::errc{} || end != given.data() + given.size() || !std::isfinite(value)) {
    throw UsageError(fmt::format("{} takes a number, not \"{}\"", spelling(name), given));
  }
  return value;
}

std::int64_t Flags::integer(const std::string& name, std::int64_t least, std::int64_t most) const {
  const std::string& given = text(name);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (error != std::errc{} || end != given.data() + given.size() || value < least || value > most) {
    throw UsageError(
        fmt::format("{} takes a whole number from {} to {}, not \"{}\"", spelling(name), least, most, given));
  }
  return value;
}

int Flags::count(const std::string& name, int least) const {
  return static_cast<int>(integer(name, least, std::numeric_limits<int>::max()));
}

std::int64_t Flags::bytes(const std::string& name) const {
  const std::string given = boost::to_lower_copy(text(name));
  double value = 0;
  const std::string unit(std::from_chars(given.data(), given.data() + given.size(), value).ptr);
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && value >= 1024 && value < 0x1p62) return static_cast<std::int64_t>(value);
    value *= 1024;
  }
  throw UsageError(
      fmt::format("{} takes a size of at least 1K, such as 512M or 8G, not \"{}\"", spelling(name), text(name)));
}

std::vector<std::string> Flags::list(const std::string& name) const { return split(text_or_empty(name), ','); }

}  // namespace yoke::cli
