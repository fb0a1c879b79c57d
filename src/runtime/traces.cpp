#include "runtime/traces.hpp"

#include "yoke/math.hpp"

namespace yoke {

bool Traces::verify(Trace& traced, const Stage& stage) {
  constexpr std::size_t suspicious_variants = 8;
  constexpr std::size_t most_remembered = 1 << 16;

  // Verification runs loops to the heights of the broadcasts, so new heights need it again.
  std::uint64_t verified_as = traced.fingerprint;
  for (const auto& entry : traced.shared.entries) verified_as = random_bits(verified_as, entry.rows);
  std::uint64_t shape = 0;
  for (const Buffer& buffer : traced.program.buffers) shape = random_bits(shape, buffer.row_bytes);

  std::unique_lock lock(mutex_);
  if (verified_.contains(verified_as)) return false;
  lock.unlock();
  yoke::verify(traced, stage);
  lock.lock();
  if (verified_.size() == most_remembered) verified_.clear();
  verified_.insert(verified_as);

  auto& variants = variants_[{stage.identity, shape}];
  if (variants.size() < suspicious_variants) variants.insert(traced.fingerprint);
  if (variants.size() == suspicious_variants) {
    ledger_.notice(
        "a functor needs a new kernel for each job, because a value that it captures keeps changing: "
        "pass that value with yoke::broadcast");
  }
  return true;
}

void Traces::distrust(const Trace& traced) {
  const std::lock_guard lock(mutex_);
  distrusted_.insert(traced.fingerprint);
}

bool Traces::trusts(const Trace& traced) {
  const std::lock_guard lock(mutex_);
  return !distrusted_.contains(traced.fingerprint);
}

}  // namespace yoke
