#pragma once

#include <mutex>

#include "device/device.hpp"

namespace yoke {

/// Some records of a split, with output of their own.
struct Rehearsal {
  Split split;
  /// For each port; null for those that are read.
  std::vector<std::shared_ptr<std::byte>> results;

  Rehearsal(const Stage& stage, const Split& whole, std::int64_t from, std::int64_t count, std::int64_t block_records);
};

/// The last guard against a kernel that differs from its functor: maps samples of a job both ways, and compares.
class SampleCheck {
 public:
  enum class Verdict : std::uint8_t { Agrees, Differs, Faulted, Recalled };

  /// `seed` chooses the sample.
  SampleCheck(const Stage& stage, std::uint64_t seed) : stage_(stage), seed_(seed) {}

  /// Samples the first split that it is shown, and any record longer than all before it. Sets `launch_seconds` if it
  /// does. Thread-safe.
  Verdict check(Mapper& mapper, const Split& split, double& launch_seconds);

 private:
  Verdict compare(Mapper& mapper, const Split& split, std::int64_t from, double& launch_seconds) const;

  const Stage& stage_;
  std::uint64_t seed_;
  std::mutex mutex_;
  bool sampled_ = false;
  std::int64_t longest_ = 0;
};

}  // namespace yoke
