#pragma once

#include <string>

#include "yoke/options.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke::cli {

/// One line on standard error, if that is a terminal and the job lasts long enough to need it. Not thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// Shown in place of the task's own name.
  void set_title(std::string title) { title_ = std::move(title); }
  void show(const Progress& progress);
  void clear();

 private:
  bool enabled_;
  bool visible_ = false;
  std::string title_;
  Stopwatch since_drawn_;
};

}  // namespace yoke::cli
