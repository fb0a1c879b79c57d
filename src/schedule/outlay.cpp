#include "schedule/outlay.hpp"

namespace yoke {
namespace {

/// Seconds of work for each second spent on trials that may lead nowhere.
constexpr double thrift = 50;
/// The same for the first look at a kind of job, which is likelier to pay.
constexpr double first_thrift = 3;

}  // namespace

Outlay::Outlay(const Experience& experience, const Startup& startup, double host_per_record, std::int64_t records,
               std::int64_t waiting, bool repeatable)
    : experience_(experience),
      startup_(startup),
      host_per_record_(host_per_record),
      job_seconds_(host_per_record * static_cast<double>(records)),
      ahead_(host_per_record * static_cast<double>(waiting)) {
  // An iteration is taken to last as long as it did before. Past that, or the first time, it is taken to be half done.
  const std::int64_t planned = repeatable ? experience.jobs_per_run : 0;
  const std::int64_t done = experience.jobs_in_run;
  ahead_ += job_seconds_ * static_cast<double>(done < planned ? planned - done - 1 : done - planned);
}

double Outlay::saving(const Experience::Known& device) const {
  const bool stays = device.shares_cores || ahead_ > job_seconds_;
  const double ratio = device.cost.per_record(stays) / host_per_record_;
  const double overhead = (device.cost.setup + device.cost.fixed) / job_seconds_;
  return (device.shares_cores ? 0.95 - ratio : 1 / (1 + ratio)) - overhead;
}

bool Outlay::may_look(double seconds) const {
  return experience_.is_looking ||
         (ahead_ > 1.5 * seconds && horizon() > std::max(experience_.look_after, first_thrift * seconds));
}

bool Outlay::may_retry(const Experience::Known& device, double seconds) const {
  return experience_.worked - device.used_at > thrift * seconds;
}

// A compiler takes one core, and the job goes on beside it.
bool Outlay::repays_kernel(double saving) const {
  return saving * ahead_ > startup_.drivers + startup_.load &&
         saving * (horizon() - experience_.paid_until) > startup_.compile / 2;
}

double Outlay::next_look() const { return horizon() + thrift * (startup_.drivers + startup_.load); }

}  // namespace yoke
