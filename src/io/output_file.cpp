#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "yoke/io/output.hpp"

namespace yoke {
namespace {

namespace fs = std::filesystem;

/// Unlike `canonical`, this also follows a link whose target does not exist yet. The links must not form a loop.
fs::path follow_links(fs::path path) {
  std::error_code ignored;
  while (fs::is_symlink(path, ignored)) path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

std::string draft_name(const fs::path& target) {
  std::random_device random;
  return folder_of(target) / fmt::format(".yoke-{:08x}{:08x}", random(), random());
}

/// The standard stream that is open on `file`, or -1. Replacing such a file would lose what the shell appends to.
int standard_stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (fstat(stream, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino) return stream;
  }
  return -1;
}

int duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

}  // namespace

OutputFile::OutputFile(std::string path) : name_(std::move(path)) {
  struct stat old {};
  if (name_.empty() || name_ == "-") {
    name_ = "standard output";
    descriptor_ = duplicate(STDOUT_FILENO);
  } else if (stat(name_.c_str(), &old) != 0) {
    if (errno == ENOENT) open_draft();
  } else if (const int stream = standard_stream_on(old); stream >= 0) {
    descriptor_ = duplicate(stream);
  } else if (!S_ISREG(old.st_mode)) {
    descriptor_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (access(name_.c_str(), W_OK) == 0) {
    open_draft();
    if (descriptor_ >= 0) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::open_draft() {
  target_ = follow_links(name_);
  descriptor_ = open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0 && errno == EOPNOTSUPP) {  // NFS, for one, has no nameless files
    draft_ = draft_name(target_);
    descriptor_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  }
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) fail();
    bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (!target_.empty() && draft_.empty()) {
    // A link cannot replace a file, so the draft takes a name of its own first.
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    draft_ = draft_name(target_);
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!target_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const {
  const int cause = errno;
  throw OutputError(fmt::format("cannot write {}: {}", name_,
                                cause == ENOENT ? fmt::format("there is no folder {}", folder_of(target_).string())
                                                : std::generic_category().message(cause)));
}

}  // namespace yoke
