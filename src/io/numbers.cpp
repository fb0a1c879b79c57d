#include "io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>
#include <span>
#include <string>

#include "io/records.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::optional<double> parse_unsigned(std::string_view text, char decimal) {
  if (text.empty() || !(is_digit(text.front()) || text.front() == decimal)) return std::nullopt;
  const char* end = text.data() + text.size();
  double value = 0;
  return scan_number(text.data(), end, decimal, value) == end ? std::optional(value) : std::nullopt;
}

std::size_t leading_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

/// `text` without its thousands marks; empty unless they set off groups of exactly three digits.
std::string ungroup(std::string_view text, NumberFormat format) {
  const std::array<std::string_view, 6> all{format.decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
  const auto marks = std::span(all).subspan(format.grouped ? 0 : 1);
  const std::size_t head = leading_digits(text);
  if (head == 0 || head > 3 || text.front() == '0') return {};
  std::string digits(text.substr(0, head));
  text.remove_prefix(head);
  const auto mark = std::ranges::find_if(marks, [&](auto candidate) { return text.starts_with(candidate); });
  while (mark != marks.end() && remove_prefix(text, *mark)) {
    if (leading_digits(text) != 3) return {};
    digits += text.substr(0, 3);
    text.remove_prefix(3);
  }
  return digits.append(text);
}

}  // namespace

[[gnu::flatten]] const char* scan_any_number(const char* first, const char* last, char decimal, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto [end, error] = fast_float::from_chars_advanced(first, last, value, options);
  return error == std::errc{} && std::isfinite(value) ? end : nullptr;
}

std::optional<double> parse_number(std::string_view cell, NumberFormat format) {
  const bool negative = remove_prefix(cell, "-") || remove_prefix(cell, "\u2212");
  if (!negative) remove_prefix(cell, "+");
  auto value = parse_unsigned(cell, format.decimal);
  if (!value) value = parse_unsigned(ungroup(cell, format), format.decimal);
  if (value && negative) *value = -*value;
  return value;
}

bool looks_numeric(std::string_view cell) {
  if (cell.empty() || !(is_digit(cell.back()) || cell.back() == '.')) return false;
  if (parse_number(cell, {'.', true})) return true;
  const bool is_ip_address = std::ranges::count(cell, '.') == 3 && cell.find(',') == std::string_view::npos;
  return !is_ip_address && parse_number(cell, {',', true});
}

bool is_marked_number(std::string_view cell) {
  constexpr std::array<std::string_view, 13> signs{"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", "%",     "(",
                                                   ")", "[",      "]",      "-",      " ",      "\u00A0"};
  const std::size_t written = cell.size();
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    for (const std::string_view sign : signs) {
      remove_prefix(cell, sign);
      if (cell.ends_with(sign)) cell.remove_suffix(sign.size());
    }
  }
  return cell.size() < written && looks_numeric(cell);
}

bool is_missing(std::string_view cell) {
  constexpr std::array spellings{"", "na", "n/a", "<na>", "nan", "null", "none", "\\n", "?", ".", "inf", "infinity"};
  if (cell.size() > 1 && cell.starts_with('#') && !is_comment(cell)) return true;
  if (!remove_prefix(cell, "-")) remove_prefix(cell, "+");
  return std::ranges::find(spellings, lower_case(cell)) != spellings.end();
}

}  // namespace yoke::io
