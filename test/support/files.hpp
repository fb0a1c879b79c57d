#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "support/catch.hpp"

namespace yoke::test {

/// A fresh folder, removed with all that it holds.
class TempDir {
 public:
  TempDir() { REQUIRE(mkdtemp(root_.data()) != nullptr); }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& path() const { return root_; }
  std::string path(const std::string& name) const { return root_ + "/" + name; }

  /// Creates a file, with any folders above it, and returns its path.
  std::string write(const std::string& name, std::string_view content) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "yoke-test-XXXXXX";
};

inline std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

/// The path of a public data file under YOKE_REFERENCE_DATA. Without that variable it reports the test as skipped and
/// gives nothing, and the test should return.
inline std::optional<std::string> reference_data(const std::string& name) {
  if (const char* folder = std::getenv("YOKE_REFERENCE_DATA"); folder != nullptr && *folder != '\0') {
    return std::string(folder) + "/" + name;
  }
  WARN("skipped: set YOKE_REFERENCE_DATA to a folder that holds " << name);
  return std::nullopt;
}

}  // namespace yoke::test
