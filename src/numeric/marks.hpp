#pragma once

#include <string_view>

#include "yoke/text.hpp"

namespace yoke {

/// Writes the positions of the separators, quotes, line feeds and carriage returns in `text`, and returns how many
/// there are. It may write `detail::marks_overrun` more.
int find_cell_marks(std::string_view text, char separator, int* marks);

}  // namespace yoke
