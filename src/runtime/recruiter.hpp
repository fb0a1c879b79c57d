#pragma once

#include <map>
#include <set>

#include "runtime/crew.hpp"
#include "schedule/outlay.hpp"

namespace yoke {

/// Jobs of one kind run at about one speed.
std::uint64_t kind_of(const Stage& stage);

/// For a job that reads an input of this size: starts to load the drivers if they were wanted after it last time.
void foresee_devices(Runtime& runtime, const Stage& stage, std::int64_t size);

/// Brings devices into one job's crew as they become worth it, and keeps the history of its kind.
class Recruiter {
 public:
  /// Waits for the kernels of devices that the user named, and throws if they cannot be built.
  Recruiter(Runtime& runtime, const Stage& stage, Crew& crew, Selector& selector);

  /// Of the job's `records`, `waiting` have not started; `sample` holds some. It waits for nothing.
  void recruit(std::int64_t records, std::int64_t waiting, const Frame& sample);

  /// Whether a device is on its way.
  bool expects_help() const { return expects_help_; }

  /// Adds a job that has succeeded to the history.
  void record(double seconds);

  std::uint64_t kind() const { return kind_; }
  /// Why the job has run where it has.
  std::vector<std::string> reasons() const;

 private:
  void hire_all();
  bool attempt(Station& station, const std::function<bool()>& step);
  void hire(Station& station, const std::shared_ptr<const BuiltKernel>& kernel, bool on_trial);
  bool wants_drivers(const Outlay& outlay);
  /// Returns whether the station needs no further thought in this job.
  bool consider(Station& station, const Outlay& outlay, const Frame& sample);
  Experience::Known guess(Station& station, const Frame& sample);
  void begin_looking(const Outlay& outlay);
  void retry_host(const Outlay& outlay);
  void tune(std::size_t device, std::int64_t records, std::int64_t waiting);
  Outlay outlay_at(double per_record, std::int64_t records, std::int64_t waiting) const;

  Runtime& runtime_;
  const Stage& stage_;
  Crew& crew_;
  Selector& selector_;
  std::uint64_t kind_;
  Experience experience_;
  Startup startup_;
  std::set<const Station*> settled_;
  bool host_was_considered_ = false;
  bool expects_help_ = false;
  /// Clauses, by the device that they speak of; the one for all devices has no name.
  std::map<std::string, std::string_view> reasons_;
};

}  // namespace yoke
