// How text is spelt in sort keys and in CSV cells.

#include "yoke/order.hpp"
#include "yoke/write.hpp"

namespace yoke::detail {

// A zero byte is followed by 255, and the text by two zeros.
void encode_text(std::string_view text, GrowingBytes& bytes, bool is_reversed) {
  const std::int64_t start = bytes.size();
  for (std::size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    std::memcpy(bytes.extend(static_cast<std::int64_t>(zero) + 1), text.data(), zero + 1);
    *bytes.extend(1) = std::byte{255};
    text.remove_prefix(zero + 1);
  }
  std::byte* rest = bytes.extend(std::ssize(text) + 2);
  copy_bytes(text.data(), text.size(), rest);
  std::memset(rest + text.size(), 0, 2);
  if (!is_reversed) return;
  for (std::byte& byte : std::span(bytes.data(), bytes.size()).subspan(start)) byte = ~byte;
}

char* write_csv_text(char* out, std::string_view text) {
  static constexpr auto is_special = [] {
    std::array<bool, 256> table{};
    for (const unsigned char byte : std::string_view(",;\"\t\r\n")) table[byte] = true;
    return table;
  }();
  bool has_special = false;
  // Most text needs no change, so it is copied while it is looked at.
  for (char* next = out; const char byte : text) has_special |= is_special[static_cast<unsigned char>(*next++ = byte)];
  const bool is_formula = text.size() > 1 && text[0] <= '@' &&
                          std::ranges::count(std::string_view("=+-@\t\r"), text[0]) > 0 &&
                          text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
  // Readers trim blanks and skip comments, unless the cell is quoted.
  const bool needs_quotes =
      text.empty() || has_special || text.front() == ' ' || text.back() == ' ' || text.front() == '#';
  if (!needs_quotes && !is_formula) return out + text.size();
  if (needs_quotes) *out++ = '"';
  if (is_formula) *out++ = '\'';
  for (const char byte : text) {
    if (byte == '"') *out++ = byte;
    *out++ = byte;
  }
  if (needs_quotes) *out++ = '"';
  return out;
}

}  // namespace yoke::detail
