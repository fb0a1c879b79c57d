#pragma once

#include <string>
#include <vector>

#include "profile/intervals.hpp"
#include "yoke/profile.hpp"

namespace yoke::profile {

/// All the jobs of one kind.
struct StageSummary {
  struct Reason {
    std::string text;
    int passes;
  };

  /// No other stage of the profile has it.
  std::string name;
  /// Indices into Profile::jobs.
  std::vector<int> jobs = {};
  Intervals time = Intervals();
  std::int64_t records = 0;
  std::map<std::string, Profile::Use> uses = {};
  /// In the order in which they were first given.
  std::vector<Reason> reasons = {};
  /// The mean over the records of the passes that were counted.
  std::optional<Work> work = {};
  std::vector<Profile::Share> shares = {};
  std::vector<Profile::Span> spans = {};
};

/// In the order of their first jobs.
std::vector<StageSummary> summarise(const Profile& profile);

/// Such as "cpu0 98%, host 2%", by records and with the most first; or the id alone.
std::string placement(const StageSummary& stage);

}  // namespace yoke::profile
