// How text is spelt in sort keys and in CSV cells.

#include "yoke/order.hpp"
#include "yoke/write.hpp"

namespace yoke::detail {

void encode_text(std::string_view text, std::string& bytes) {
  for (std::size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    bytes.append(text.substr(0, zero + 1)) += '\xff';
    text.remove_prefix(zero + 1);
  }
  bytes.append(text).append(2, '\0');
}

void append_csv_text(std::string& line, std::string_view text) {
  const bool is_formula = text.size() > 1 && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos &&
                          text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
  // Readers trim blanks and skip comments, unless the cell is quoted.
  const bool needs_quotes = text.empty() || text.find_first_of(",;\"\t\r\n") != std::string_view::npos ||
                            text.front() == ' ' || text.back() == ' ' || text.front() == '#';
  if (needs_quotes) line += '"';
  if (is_formula) line += '\'';
  for (const char byte : text) line.append(byte == '"' ? 2 : 1, byte);
  if (needs_quotes) line += '"';
}

}  // namespace yoke::detail
