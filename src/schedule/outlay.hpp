#pragma once

// Whether OpenCL is worth what it costs to start: drivers to load, kernels to load or compile, and trials.

#include <cstdint>

#include "schedule/history.hpp"

namespace yoke {

/// A job under way, and those of its kind that are likely to follow in this engine.
class Outlay {
 public:
  /// Of the job's `records`, `waiting` have not started. A stream says nothing of the next run's size, so its kind is
  /// not `repeatable`.
  Outlay(const Experience& experience, const Startup& startup, double host_per_record, std::int64_t records,
         std::int64_t waiting, bool repeatable);

  /// What the job would take on the host.
  double job_seconds() const { return job_seconds_; }
  /// What is left of it and of the jobs to follow.
  double seconds_ahead() const { return ahead_; }
  /// The share of that time that a device would save.
  double saving(const Experience::Known& device) const;

  /// Whether a known device saves more than it takes to bring in, which is `seconds`.
  bool pays(const Experience::Known& device, double seconds) const { return saving(device) * ahead_ > seconds; }
  /// Whether to spend `seconds` on devices that are not known to pay.
  bool may_look(double seconds) const;
  /// Whether a device that lost its place should be measured again, in a trial of `seconds`.
  bool may_retry(const Experience::Known& device, double seconds) const;
  /// Whether this saving, over all runs, repays compiling a kernel.
  bool repays_kernel(double saving) const;

  /// Readings of Experience::worked: when the jobs ahead will have ended, and when the next look is due.
  double horizon() const { return experience_.worked + ahead_; }
  double next_look() const;

 private:
  const Experience& experience_;
  Startup startup_;
  double host_per_record_;
  double job_seconds_;
  double ahead_;
};

}  // namespace yoke
