#include "schedule/selector.hpp"

#include <algorithm>
#include <limits>

namespace yoke {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// What has not been measured is tried first.
double hoped_rate(const Candidate& candidate) { return candidate.rate() > 0 ? candidate.rate() : unlimited; }

const Candidate* owner_of_cores(std::span<const Candidate> candidates) {
  const Candidate* owner = nullptr;
  for (const Candidate& one : candidates) {
    if (one.usable && one.shares_cores && (owner == nullptr || hoped_rate(one) > hoped_rate(*owner))) owner = &one;
  }
  return owner;
}

}  // namespace

void Candidate::start(std::int64_t records, double now) {
  if (running++ > 0) busy_seconds += now - last_event;
  last_event = now;
  queued += records;
}

void Candidate::finish(std::int64_t records, double now) {
  --running;
  busy_seconds += now - last_event;
  last_event = now;
  queued -= records;
  done += records;
}

double Candidate::rate() const {
  if (done == 0 || busy_seconds <= 0) return earlier_rate;
  const double measured = static_cast<double>(done) / busy_seconds;
  // Splits that are still running have taken busy time and given no records yet.
  const double trust = static_cast<double>(done) / static_cast<double>(done + 2 * queued);
  return earlier_rate > 0 ? trust * measured + (1 - trust) * earlier_rate : measured;
}

std::optional<std::size_t> select_device(std::span<const Candidate> candidates, std::int64_t records,
                                         std::int64_t waiting) {
  const Candidate* owner = owner_of_cores(candidates);
  auto takes_part = [&](const Candidate& one) { return one.usable && (!one.shares_cores || &one == owner); };
  const bool cores_are_taken = std::ranges::any_of(
      candidates, [&](const Candidate& one) { return one.shares_cores && one.running > 0 && &one != owner; });
  auto seconds_to_finish = [&](const Candidate& one) {
    return static_cast<double>(one.queued + records) / hoped_rate(one);
  };

  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& one = candidates[i];
    const bool has_room = one.running < (one.rate() > 0 ? one.slots : 1);
    if (!takes_part(one) || !has_room || (one.shares_cores && cores_are_taken)) continue;
    if (!best || seconds_to_finish(one) < seconds_to_finish(candidates[*best])) best = i;
  }
  if (!best) return {};

  // The tail: a device takes no split that the others, which are all busy, would finish sooner with all the rest.
  std::int64_t others_could_do = 0;
  for (const Candidate& other : candidates) {
    if (&other == &candidates[*best] || !takes_part(other) || other.running == 0) continue;
    const double spare = seconds_to_finish(candidates[*best]) * other.rate() - static_cast<double>(other.queued);
    others_could_do += static_cast<std::int64_t>(std::max(spare, 0.0)) / records * records;
  }
  return others_could_do >= waiting ? std::nullopt : best;
}

}  // namespace yoke
