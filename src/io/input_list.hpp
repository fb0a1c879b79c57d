#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke::io {

struct InputList {
  /// At least one, in reading order.
  std::vector<std::string> files;
  /// Their size as stored; 0 if one of them is a pipe.
  std::int64_t bytes = 0;
};

/// Replaces each folder by the parts in it and below it, sorted by name, with numbers in names sorted by value.
/// Names that begin with "." or "_", or end in ".crc", are no parts. Throws InputError if a path leads nowhere.
InputList list_inputs(const std::vector<std::string>& paths);

}  // namespace yoke::io
