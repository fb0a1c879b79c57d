#include "schedule/tuner.hpp"

namespace yoke {
namespace {

constexpr std::size_t rounds = 9;
/// Less may be noise.
constexpr double least_gain = 1.05;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

std::optional<KernelTuning> Tuner::challenger(const std::function<std::vector<KernelTuning>()>& neighbours,
                                              double seconds_ahead, bool eager) {
  const std::lock_guard lock(mutex_);
  if (challenger_) return challenger_;
  const auto record = history_.recall<TuningRecord>(key_);
  const double compile = history_.recall<Startup>().compile;
  if (!eager && (record.worked < 20 * compile || seconds_ahead < 3 * compile)) return {};
  for (const KernelTuning& tuning : neighbours()) {
    if (std::ranges::count(record.tried, tuning) == 0) return challenger_ = tuning;
  }
  history_.change<TuningRecord>(key_, [](TuningRecord& exhausted) { exhausted.worked = 0; });
  return {};
}

bool Tuner::is_challengers_turn() {
  const std::lock_guard lock(mutex_);
  return challenger_ && times_[1].size() < times_[0].size();
}

bool Tuner::report(const KernelTuning& champion, const KernelTuning& challenger, bool by_challenger,
                   double per_record) {
  const std::lock_guard lock(mutex_);
  if (challenger_ != challenger) return true;
  times_[by_challenger ? 1 : 0].push_back(per_record);
  const std::size_t played = std::min(times_[0].size(), times_[1].size());
  if (played < 2) return false;
  const bool is_hopeless = std::ranges::min(times_[1]) > 2 * std::ranges::max(times_[0]);
  if (played < rounds && !is_hopeless) return false;
  conclude(median(times_[0]) > least_gain * median(times_[1]) ? std::optional(champion) : std::nullopt);
  return true;
}

void Tuner::disqualify(const KernelTuning& challenger) {
  const std::lock_guard lock(mutex_);
  if (challenger_ == challenger) conclude({});
}

void Tuner::conclude(const std::optional<KernelTuning>& beaten) {
  history_.change<TuningRecord>(key_, [&, challenger = challenger_.value()](TuningRecord& record) {
    record.tried.push_back(challenger);
    record.worked = 0;
    if (!beaten) return;
    record.tried.push_back(*beaten);
    record.best = challenger;
  });
  challenger_.reset();
  times_ = {};
}

void Tuner::worked(double seconds) {
  history_.change<TuningRecord>(key_, [&](TuningRecord& record) { record.worked += seconds; });
}

}  // namespace yoke
