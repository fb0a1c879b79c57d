#include "io/input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>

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

std::atomic<std::size_t> piece_bytes = 1 << 20;

/// Standard input, or any other file that can be read only once. There is one for each in the process.
class Input::Pipe {
 public:
  explicit Pipe(std::string path) : path_(std::move(path)) {}

  static std::shared_ptr<Pipe> at(const std::string& path) {
    static std::mutex mutex;
    static std::map<std::pair<dev_t, ino_t>, std::shared_ptr<Pipe>> pipes;
    struct stat file {};
    if ((path == "-" ? fstat(STDIN_FILENO, &file) : stat(path.c_str(), &file)) != 0) {
      throw fs::filesystem_error("", source_name(path), {errno, std::generic_category()});
    }
    const std::lock_guard lock(mutex);
    std::shared_ptr<Pipe>& pipe = pipes[{file.st_dev, file.st_ino}];
    // A named pipe may have a new writer.
    if (!pipe || (pipe->is_opened_ && path != "-")) pipe = std::make_shared<Pipe>(path);
    return pipe;
  }

  std::shared_ptr<ByteSource> source(bool to_open) {
    const std::lock_guard lock(mutex_);
    if (is_opened_) {
      throw UsageError(fmt::format("{} can be read only once; call cache() on its dataset before the first job",
                                   source_name(path_)));
    }
    if (!source_) source_ = std::make_shared<ByteSource>(path_);
    is_opened_ = to_open;
    return to_open ? std::move(source_) : source_;
  }

 private:
  std::string path_;
  std::mutex mutex_;
  std::shared_ptr<ByteSource> source_;
  std::atomic<bool> is_opened_ = false;
};

Input::Input(const std::vector<std::string>& paths) try {
  if (paths.empty()) throw UsageError("no input was given; name a file, a folder, or - for standard input");
  name_ = source_name(paths[0]);
  for (const std::string& path : paths) {
    for (const std::string& file : path != "-" && fs::is_directory(path) ? parts_of(path) : std::vector{path}) {
      const bool is_pipe = file == "-" || fs::is_other(file);
      if (!is_pipe) bytes_ += static_cast<std::int64_t>(fs::file_size(file));
      files_.push_back({file, is_pipe ? Pipe::at(file) : nullptr});
    }
  }
  if (std::ranges::any_of(files_, [](const File& file) { return file.pipe != nullptr; })) bytes_ = 0;
} catch (const fs::filesystem_error& error) {
  throw InputError(fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
}

std::shared_ptr<ByteSource> Input::inspect(std::size_t part) const {
  const auto& [path, pipe] = files_[part];
  return pipe ? pipe->source(false) : std::make_shared<ByteSource>(path);
}

std::shared_ptr<ByteSource> Input::inspect() const {
  for (std::size_t part = 0;; ++part) {
    auto source = inspect(part);
    if (part + 1 == parts() || !source->peek(1).empty()) return source;
  }
}

std::shared_ptr<ByteSource> Input::open(std::size_t part) const {
  const auto& [path, pipe] = files_[part];
  return pipe ? pipe->source(true) : std::make_shared<ByteSource>(path);
}

}  // namespace yoke::io
