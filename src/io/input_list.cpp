#include "io/input_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "yoke/error.hpp"

namespace yoke::io {
namespace {

namespace fs = std::filesystem;

bool is_part(const std::string& name) {
  return !name.starts_with('.') && !name.starts_with('_') && !name.ends_with(".crc");
}

std::vector<std::string> parts_of(const std::string& folder) {
  std::vector<std::string> parts;
  for (fs::recursive_directory_iterator entry(folder); entry != end(entry); ++entry) {
    if (!is_part(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() || entry->is_symlink()) {
      parts.push_back(entry->path());
    }
  }
  if (parts.empty()) throw InputError(fmt::format("the folder {} holds no data files", folder));
  std::ranges::sort(parts, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return parts;
}

}  // namespace

InputList list_inputs(const std::vector<std::string>& paths) try {
  if (paths.empty()) throw UsageError("no input was given; name a file, a folder, or - for standard input");
  InputList list;
  for (const std::string& path : paths) {
    if (path != "-" && fs::is_directory(path)) {
      std::ranges::move(parts_of(path), std::back_inserter(list.files));
    } else {
      list.files.push_back(path);
    }
  }
  bool sized = true;
  for (const std::string& file : list.files) {
    if (file == "-" || fs::is_other(file)) {
      sized = false;
    } else {
      list.bytes += static_cast<std::int64_t>(fs::file_size(file));
    }
  }
  if (!sized) list.bytes = 0;
  return list;
} catch (const fs::filesystem_error& error) {
  throw InputError(fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
}

}  // namespace yoke::io
