#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace yoke {

/// What a user should know of how an input was read, such as which rows and columns were left out. Complete once a job
/// has read the whole input. Copies share their lines, and are thread-safe.
class Notes {
 public:
  std::vector<std::string> lines() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->lines;
  }

  /// For readers, at the end of a pass.
  void set(std::vector<std::string> lines) const {
    const std::lock_guard lock(shared_->mutex);
    shared_->lines = std::move(lines);
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::vector<std::string> lines;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace yoke
