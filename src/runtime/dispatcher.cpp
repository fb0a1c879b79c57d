#include "runtime/dispatcher.hpp"

#include "runtime/probe.hpp"

namespace yoke {

Dispatcher::Dispatcher(Runtime& runtime, const Stage& stage, int job, Ports ports)
    : runtime_(runtime),
      stage_(stage),
      job_(job),
      ports_(std::move(ports)),
      selector_([this](std::size_t device, std::size_t split) {
        return crew_.workers()[device].station->device().holds(stage_, *pending_.at(split).split);
      }),
      crew_(runtime, stage, selector_, job),
      recruiter_(runtime, stage, crew_, selector_) {
  clock_ = {};
}

void Dispatcher::offer(const std::shared_ptr<Split>& split, const Selector::Outlook& outlook) {
  std::unique_lock lock(mutex_);
  outlook_ = outlook;
  if (split->error || split->frame.count == 0 || ports_.is_stopped()) return dispatch(std::move(lock), split);
  offered_ += split->frame.count;
  pending_.insert({split->number, {split, split->frame.count}});
  selector_.offer(split->number, split->frame.count, split->block_records);
  const bool is_largest = !specimen_ || specimen_->frame.count < split->frame.count;
  if (runtime_.options().profile == EngineOptions::Profiling::Full && is_largest) specimen_ = *split;
  dispatch(std::move(lock), nullptr);
}

void Dispatcher::dispatch(std::unique_lock<std::mutex> lock, const std::shared_ptr<Split>& mapped) {
  if (!ports_.is_stopped() && !pending_.empty()) {
    recruiter_.recruit(offered_ + outlook_.records, selector_.waiting() + outlook_.records,
                       pending_.begin()->second.split->frame);
  }
  outlook_.expects_help = recruiter_.expects_help();
  const double now = clock_.seconds();
  std::vector<std::list<Running>::iterator> started;
  while (const auto part = selector_.next(now, outlook_)) {
    Running& errand = *started.emplace_back(running_.emplace(running_.end()));
    errand.part = *part;
    const Split& whole = *pending_.at(part->split).split;
    errand.split =
        piece_of(stage_, whole, part->first / whole.block_records, divide_up(part->count, whole.block_records));
    errand.split.compute_units = part->cores;
    errand.split.is_recalled = [this, &errand] { return clock_.seconds() > errand.recall_time || ports_.is_stopped(); };
    crew_.assign(errand);
  }
  if (crew_.workers().size() > 1) {
    for (Running& errand : running_) errand.recall_time = selector_.recall_time(errand.part, now);
    is_spread_ = selector_.participants().size() > 1;
  }
  lock.unlock();

  for (const auto errand : started) {
    if (Station* station = errand->worker->station) {
      station->post([this, errand, hold = ports_.hold()] { run(errand); });
    } else {
      ports_.spawn([this, errand] { run(errand); });
    }
  }
  if (mapped) ports_.deliver(mapped);
}

void Dispatcher::run(std::list<Running>::iterator errand) {
  if (!ports_.is_stopped()) crew_.map(*errand);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Split> mapped = take_back(*errand);
  running_.erase(errand);
  dispatch(std::move(lock), mapped);
}

/// Returns the errand's split if nothing of it is left to do.
std::shared_ptr<Split> Dispatcher::take_back(Errand& errand) {
  const bool is_stopped = ports_.is_stopped();
  if (is_stopped) {
    selector_.finished(errand.part, clock_.seconds(), {.is_typical = false});
  } else {
    crew_.finished(errand, clock_.seconds());
  }
  Pending& pending = pending_.at(errand.part.split);
  if (errand.ending == Errand::Ending::Mapped || is_stopped) pending.records_left -= errand.part.count;
  if (errand.ending == Errand::Ending::Mapped || errand.split.error) {
    pending.parts.try_emplace(errand.part.first, std::move(errand.split));
  }
  if (pending.records_left > 0) return nullptr;

  std::shared_ptr<Split> split = pending.split;
  for (auto& [first, part] : pending.parts) {
    std::ranges::move(part.emitted, std::back_inserter(split->emitted));
    if (!split->error) split->error = part.error;
  }
  pending_.erase(errand.part.split);
  return split;
}

void Dispatcher::record() {
  const std::lock_guard lock(mutex_);
  recruiter_.record(clock_.seconds());
  if (job_ < 0) return;
  Profile::Job made{.kind = recruiter_.kind(), .reasons = recruiter_.reasons()};
  for (std::size_t device = 0; device < crew_.workers().size(); ++device) {
    const Worker& worker = crew_.workers()[device];
    if (worker.records > 0) made.uses[worker.info.id] = {worker.records, selector_.busy_seconds(device)};
  }
  if (specimen_) measure_for_profile(runtime_, stage_, crew_, *specimen_, job_, made);
  runtime_.recorder().change_job(job_, [&](Profile::Job& job) {
    made.begin = job.begin;
    made.end = job.end;
    made.records = job.records;
    made.functor = stage_.identity.name();
    job = std::move(made);
  });
}

}  // namespace yoke
