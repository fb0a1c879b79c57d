#pragma once

#include <span>
#include <vector>

#include "yoke/profile.hpp"

namespace yoke::profile {

/// The moments at which at least one of some spans is under way.
class Intervals {
 public:
  struct Interval {
    double begin;
    double end;
  };

  explicit Intervals(std::vector<Interval> intervals = {});

  template <class Test>
  static Intervals of(std::span<const Profile::Span> spans, const Test& counts) {
    std::vector<Interval> chosen;
    for (const Profile::Span& span : spans) {
      if (counts(span)) chosen.push_back({span.begin, span.end});
    }
    return Intervals(std::move(chosen));
  }

  double seconds() const { return before_.back(); }
  double seconds_before(double time) const;

 private:
  std::vector<Interval> disjoint_;
  /// The length of the first n of `disjoint_`.
  std::vector<double> before_{0};
};

inline bool is_io(const Profile::Span& span) {
  return span.activity == Profile::Activity::Read || span.activity == Profile::Activity::Parse;
}
inline bool is_probe(const Profile::Span& span) { return span.activity == Profile::Activity::Probe; }

/// The run as it would have gone unprofiled: the clock stands still during probes.
Profile without_probes(Profile profile);

/// When the last job or span ended.
double end_of(const Profile& profile);

}  // namespace yoke::profile
