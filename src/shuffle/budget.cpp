#include "shuffle/budget.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/blocks.hpp"
#include "yoke/error.hpp"

namespace yoke {
namespace {

/// The least of the machine's memory and the limits of the cgroups around the process.
std::int64_t usable_memory() {
  std::int64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    for (std::filesystem::path group = line.substr(line.find(":/") + 1);; group = group.parent_path()) {
      std::ifstream file(is_unified ? "/sys/fs/cgroup" + group.string() + "/memory.max"
                                    : "/sys/fs/cgroup/memory" + group.string() + "/memory.limit_in_bytes");
      if (std::int64_t limit = 0; file >> limit) least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

std::string default_spill_dir() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";  // /tmp is often memory itself
}

}  // namespace

bool Hold::resize(std::int64_t bytes) {
  for (std::int64_t left = *left_; bytes <= bytes_ || left >= bytes - bytes_;) {
    if (!left_->compare_exchange_weak(left, left - (bytes - bytes_))) continue;
    bytes_ = bytes;
    return true;
  }
  return false;
}

Budget::Budget(std::int64_t bytes, std::string spill_dir)
    : bytes_(bytes == 0 ? usable_memory() / 4 * 3 : bytes),
      spill_dir_(spill_dir.empty() ? default_spill_dir() : spill_dir),
      stored_left_(std::make_shared<std::atomic<std::int64_t>>(bytes_ / 5 * 3)),
      backing_{std::max<std::int64_t>(*stored_left_, 16 << 20), [this] { return open_spill_file(); }} {
  if (bytes < 0) throw UsageError("the memory budget cannot be negative");
  if (std::error_code absent; !spill_dir.empty() && !std::filesystem::is_directory(spill_dir, absent)) {
    throw UsageError(fmt::format("the spill folder {} does not exist", spill_dir));
  }
}

// A tiny budget is honoured as far as it is sensible, which also lets tests spill on small inputs.
std::int64_t Budget::working_bytes() const {
  return std::max(bytes_ / 4 / std::max(jobs.load(), 1), std::min<std::int64_t>(bytes_, 8 << 20));
}

std::int64_t Budget::in_flight_bytes() const {
  return std::max<std::int64_t>(bytes_ / 7 / std::max(jobs.load(), 1), 16 << 20);
}

void Budget::trim() const {
  if (spilled_bytes == 0) return;
  free_idle_blocks();
  malloc_trim(0);
}

int Budget::open_spill_file() const {
  std::string path = spill_dir_ + "/yoke-spill-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) {
    throw OutputError(
        fmt::format("cannot spill to {}: {}; choose another spill folder", spill_dir_, std::strerror(errno)));
  }
  unlink(path.c_str());
  return file;
}

}  // namespace yoke
