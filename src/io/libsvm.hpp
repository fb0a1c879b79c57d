#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// LIBSVM text: a label, then index:value pairs, then perhaps a # comment.
namespace yoke::io {

struct Feature {
  int index;  ///< As the file spells it.
  double value;
};

/// Appends the features of one line to `features`, sorted by index, and returns its label, which is empty if the line
/// has none. Returns nothing for a blank line or a comment. Throws LineError at `line_number`.
std::optional<std::string_view> parse_libsvm_line(std::string_view line, std::int64_t line_number,
                                                  std::vector<Feature>& features);

/// Whether the first lines of `sample` hold index:value pairs. One alone on its line may as well be a time of day,
/// so it counts only if `may_lack_labels`.
bool looks_like_libsvm(std::string_view sample, bool may_lack_labels = false);

}  // namespace yoke::io
