#include "device/disk_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/hash.hpp"
#include "yoke/io/output.hpp"

namespace yoke {
namespace {

/// Ties a value to its whole key as well as to its own bytes.
std::string seal(std::string_view key, std::string_view value) {
  return fmt::format("{:016x}{:016x}", hash_bytes(key), hash_bytes(value));
}
constexpr std::size_t seal_bytes = 32;

}  // namespace

std::string default_cache_dir() {
  for (const auto& [variable, below] :
       {std::pair("YOKE_CACHE_DIR", ""), {"XDG_CACHE_HOME", "/yoke"}, {"HOME", "/.cache/yoke"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return std::string(folder) + below;
  }
  return {};
}

DiskCache::DiskCache(const std::string& root, std::string_view name, std::uint64_t most_entries)
    : folder_(root.empty() ? "" : std::filesystem::path(root) / name), most_entries_(most_entries) {}

std::filesystem::path DiskCache::file_of(std::string_view key) const {
  return folder_ / fmt::format("{:016x}", most_entries_ > 0 ? hash_bytes(key) % most_entries_ : hash_bytes(key));
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty()) return {};
  std::ostringstream read;
  read << std::ifstream(file_of(key), std::ios::binary).rdbuf();
  const std::string_view content = read.view();
  if (content.size() < seal_bytes || !content.starts_with(seal(key, content.substr(seal_bytes)))) return {};
  return std::string(content.substr(seal_bytes));
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  try {
    std::filesystem::create_directories(folder_);
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
    OutputFile file(file_of(key));
    file.write(seal(key, value));
    file.write(value);
    file.commit();
  } catch (const std::runtime_error&) {
    return;  // a read-only or full cache costs time, not a job
  }
}

}  // namespace yoke
