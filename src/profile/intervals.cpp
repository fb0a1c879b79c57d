#include "profile/intervals.hpp"

#include <algorithm>

namespace yoke::profile {

Intervals::Intervals(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  for (const Interval& next : intervals) {
    if (disjoint_.empty() || next.begin > disjoint_.back().end) disjoint_.push_back({next.begin, next.begin});
    disjoint_.back().end = std::max(disjoint_.back().end, next.end);
  }
  for (const auto& [begin, end] : disjoint_) before_.push_back(before_.back() + (end - begin));
}

double Intervals::seconds_before(double time) const {
  const auto unfinished = std::ranges::upper_bound(disjoint_, time, {}, &Interval::end);
  const double whole = before_[unfinished - disjoint_.begin()];
  return unfinished == disjoint_.end() ? whole : whole + std::max(time - unfinished->begin, 0.0);
}

Profile without_probes(Profile profile) {
  const Intervals probes = Intervals::of(profile.spans, is_probe);
  std::erase_if(profile.spans, is_probe);
  auto close_gaps = [&](auto& timed) {
    timed.begin -= probes.seconds_before(timed.begin);
    timed.end -= probes.seconds_before(timed.end);
  };
  std::ranges::for_each(profile.spans, close_gaps);
  std::ranges::for_each(profile.jobs, close_gaps);
  return profile;
}

double end_of(const Profile& profile) {
  double end = 0;
  for (const Profile::Job& job : profile.jobs) end = std::max(end, job.end);
  for (const Profile::Span& span : profile.spans) end = std::max(end, span.end);
  return end;
}

}  // namespace yoke::profile
