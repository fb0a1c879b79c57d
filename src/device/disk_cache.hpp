#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace yoke {

/// $YOKE_CACHE_DIR, or else yoke/ in the XDG cache folder; empty if the environment names neither.
std::string default_cache_dir();

/// Values kept between runs in files private to the user. Any number of processes may share a folder. An entry that
/// is damaged or cannot be written is merely absent.
class DiskCache {
 public:
  /// Keeps nothing if `root` is empty. With `most_entries`, a new entry may replace an old one.
  DiskCache(const std::string& root, std::string_view name, std::uint64_t most_entries = 0);

  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path file_of(std::string_view key) const;

  std::filesystem::path folder_;
  std::uint64_t most_entries_;
};

}  // namespace yoke
