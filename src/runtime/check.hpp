#pragma once

#include <mutex>

#include "device/device.hpp"

namespace yoke {

/// The last guard against a kernel that differs from its functor: maps samples of a job both ways, and compares.
class SampleCheck {
 public:
  enum class Verdict : std::uint8_t { Agrees, Differs, Faulted };

  /// `seed` chooses the sample.
  SampleCheck(const Stage& stage, std::uint64_t seed) : stage_(stage), seed_(seed) {}

  /// Samples the first split that it is shown, and any record longer than all before it. Thread-safe.
  Verdict check(Mapper& mapper, const Split& split);

 private:
  Verdict compare(Mapper& mapper, const Split& split, std::int64_t from) const;

  const Stage& stage_;
  std::uint64_t seed_;
  std::mutex mutex_;
  bool sampled_ = false;
  std::int64_t longest_ = 0;
};

}  // namespace yoke
