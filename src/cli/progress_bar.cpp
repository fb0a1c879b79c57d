#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace yoke::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const Progress& progress) {
  constexpr std::int64_t width = 30;
  if (!enabled_ || since_drawn_.seconds() < 0.1) return;
  since_drawn_ = {};
  visible_ = true;
  std::string amount = fmt::format("{}", progress.done);
  if (progress.total > 0) {
    const std::int64_t done = std::min(progress.done, progress.total);
    amount = fmt::format("[{:<{}}] {:>3}%", std::string(width * done / progress.total, '#'), width,
                         100 * done / progress.total);
  }
  fmt::print(stderr, "{}{} {}", erase_line, title_.empty() ? progress.task : title_, amount);
}

void ProgressBar::clear() {
  if (std::exchange(visible_, false)) std::fputs(erase_line, stderr);
}

}  // namespace yoke::cli
