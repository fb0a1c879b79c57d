#pragma once

// Every bundled job on a little generated data, by the paths that the command's jobs take on large inputs.

#include <functional>
#include <string>
#include <vector>

#include "yoke/engine.hpp"

namespace yoke::bench {

struct SmallJob {
  /// The command that it stands for, such as "kmeans".
  std::string command;
  std::string variant;
  /// Returns numbers that are the same on every device, up to rounding.
  std::function<std::vector<double>(const Engine&)> run;

  std::string name() const { return variant.empty() ? command : command + ' ' + variant; }
};

/// k-means for each count of `columns`, PageRank, Bayes for each count of `classes`, and word count. On fewer
/// `points` than the default, k-means++ needs no kernel; on far fewer, the other jobs shrink too.
std::vector<SmallJob> small_jobs(const std::vector<int>& columns, const std::vector<int>& classes,
                                 std::int64_t points = 20'480);

/// k-means for each count of `columns`, with passes long and many enough to compare tunings.
std::vector<SmallJob> tuning_jobs(const std::vector<int>& columns);

}  // namespace yoke::bench
