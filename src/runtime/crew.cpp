#include "runtime/crew.hpp"

#include <fmt/core.h>

namespace yoke {

using Ending = Errand::Ending;

Crew::Crew(Runtime& runtime, const Stage& stage, Selector& selector, int job)
    : runtime_(runtime), stage_(stage), selector_(selector), job_(job), host_only_(!stage.trace_map) {
  const int threads = runtime.options().threads;
  workers_.push_back({host_info(threads), "host"});
  selector.hire({.shares_cores = runtime.automatic(), .slots = threads + 1, .width = threads});
  if (!runtime.uses_host() && !host_only_) selector.dismiss(Selector::host);
}

Trace& Crew::trace() {
  if (!trace_) {
    const Stopwatch watch;
    trace_ = yoke::trace(stage_);
    trace_seconds_ = watch.seconds();
  }
  return *trace_;
}

bool Crew::verify() {
  if (const Stopwatch watch; !verified_ && runtime_.traces().verify(trace(), stage_)) verify_seconds_ = watch.seconds();
  verified_ = true;
  if (!runtime_.traces().trusts(trace())) leave_to_host({});
  return !host_only_;
}

Tool* Crew::bind(const std::shared_ptr<const BuiltKernel>& kernel) {
  static std::atomic<std::uint64_t> samples = 0;
  return tools_.emplace_back(new Tool{kernel, kernel->bind(stage_, trace().shared), {stage_, ++samples}}).get();
}

void Crew::hire(Station& station, const std::shared_ptr<const BuiltKernel>& kernel, Candidate candidate) {
  const Stopwatch watch;
  workers_.push_back({station.info(), station.key(), &station, station.tuner(trace()), bind(kernel)});
  candidate.cost.setup = trace_seconds_ + watch.seconds();
  candidate.slots = station.device().slots();
  candidate.width = station.device().width();
  selector_.hire(candidate);
}

// Parts that overlap could not be timed apart.
void Crew::challenge(Worker& worker, const std::shared_ptr<const BuiltKernel>& kernel) {
  worker.challenger = bind(kernel);
  selector_[std::ranges::find(workers_, worker.key, &Worker::key) - workers_.begin()].slots = 1;
}

void Crew::bench(Station& station, const DeviceError& error) {
  if (station.benched.exchange(true)) return;
  runtime_.ledger().notice(fmt::format("{}; it is benched, and the other devices took over its work", error.what()));
}

void Crew::leave_to_host(const std::string& reason) {
  if (!reason.empty()) runtime_.ledger().notice("a job ran on the host: " + reason);
  host_only_ = true;
  selector_.reinstate(Selector::host);
  for (std::size_t device = 1; device < workers_.size(); ++device) selector_.dismiss(device);
}

void Crew::assign(Errand& errand) {
  Worker& worker = workers_[errand.part.device];
  errand.worker = &worker;
  const bool is_challengers =
      worker.challenger != nullptr && !selector_[errand.part.device].on_trial && worker.tuner->is_challengers_turn();
  errand.tool = is_challengers ? worker.challenger : worker.champion;
}

void Crew::map(Errand& errand) {
  Recorder& recorder = runtime_.recorder();
  const double begin = recorder.now();
  const DeviceInfo& info = errand.worker->info;
  try {
    if (errand.tool != nullptr) {
      errand.ending = map_on_device(errand);
    } else if (const auto seconds = map_on_host(stage_, errand.split)) {
      errand.report.core_seconds = *seconds;
      runtime_.ledger().add({info, errand.part.count});
    } else {
      errand.ending = Ending::Recalled;
    }
  } catch (...) {
    errand.split.error = std::current_exception();
  }
  const auto activity = errand.ending == Ending::Mapped ? Profile::Activity::Map : Profile::Activity::Discard;
  recorder.add(activity, info.id, job_, begin, recorder.now(), errand.part.count);
}

Ending Crew::map_on_device(Errand& errand) {
  Station& station = *errand.worker->station;
  if (runtime_.automatic() && station.benched) return Ending::DeviceFailed;
  try {
    const Stopwatch checking;
    const auto verdict = errand.tool->check.check(*errand.tool->mapper, errand.split, errand.launch_seconds);
    if (verdict == SampleCheck::Verdict::Differs) return Ending::KernelDiffers;
    if (verdict == SampleCheck::Verdict::Faulted) return Ending::Faulted;
    if (verdict == SampleCheck::Verdict::Recalled) return Ending::Recalled;
    errand.check_seconds = checking.seconds();

    Recorder& recorder = runtime_.recorder();
    const double begin = recorder.now();
    const double cpu_before = thread_cpu_seconds();
    const Mapper::Outcome outcome = errand.tool->mapper->map(errand.split);
    if (outcome.recalled) return Ending::Recalled;
    if (outcome.faulted) return Ending::Faulted;
    const double end = recorder.now();
    errand.kernel_seconds = end - begin - outcome.transfer_seconds;
    errand.report = {.upload_seconds = outcome.upload_seconds,
                     .feeding_seconds = thread_cpu_seconds() - cpu_before,
                     .setup_seconds = errand.check_seconds};
    runtime_.ledger().add({station.info(), errand.part.count, outcome.transfer_seconds});
    const double download = outcome.transfer_seconds - outcome.upload_seconds;
    for (const auto& [from, to] : {std::pair(begin, begin + outcome.upload_seconds), {end - download, end}}) {
      if (to > from) recorder.add(Profile::Activity::Transfer, station.info().id, job_, from, to);
    }
    return Ending::Mapped;
  } catch (const DeviceError& error) {
    if (!runtime_.automatic()) throw;
    bench(station, error);
    return Ending::DeviceFailed;
  }
}

void Crew::finished(Errand& errand, double now) {
  switch (errand.ending) {
    case Ending::Mapped:
      errand.worker->records += errand.part.count;
      errand.report.is_typical = !errand.split.error && errand.tool == errand.worker->champion;
      if (errand.tool != nullptr && !errand.split.error) score(errand);
      if (errand.tool != nullptr && host_only_) errand.split.error = std::make_exception_ptr(TaintedJob{});
      return selector_.finished(errand.part, now, errand.report);
    case Ending::Recalled:
      return selector_.recalled(errand.part, now);
    case Ending::Faulted:
      return selector_.faulted(errand.part, now);
    case Ending::DeviceFailed:
      return selector_.failed(errand.part, now);
    case Ending::KernelDiffers:
      runtime_.traces().distrust(trace());
      leave_to_host(
          fmt::format("on sampled records its kernel for {} gave another result than its functor, and all of that "
                      "kernel's output was discarded; does the functor change a plain variable, or read memory that "
                      "it was not passed?",
                      errand.worker->info.id));
      if (kernel_output_used_) errand.split.error = std::make_exception_ptr(TaintedJob{});
      return selector_.failed(errand.part, now);
  }
}

void Crew::score(const Errand& errand) {
  kernel_output_used_ = true;
  Worker& worker = *errand.worker;
  Candidate& candidate = selector_[errand.part.device];
  if (errand.launch_seconds > 0) {
    candidate.cost.setup += errand.check_seconds;
    // A sample's launch is nearly all overhead, and may have waited behind another job's.
    double& fixed = candidate.cost.fixed;
    fixed = fixed > 0 ? std::min(1.25 * fixed, errand.launch_seconds) : errand.launch_seconds;
  }
  candidate.cost.fixed = std::min(candidate.cost.fixed, errand.kernel_seconds / 2);
  if (worker.challenger == nullptr || candidate.on_trial) return;

  const KernelTuning challenger = worker.challenger->kernel->tuning();
  const bool has_ended =
      worker.tuner->report(worker.champion->kernel->tuning(), challenger, errand.tool == worker.challenger,
                           errand.kernel_seconds / static_cast<double>(errand.part.count));
  if (!has_ended) return;
  if (worker.tuner->best() == challenger) worker.champion = worker.challenger;
  worker.challenger = nullptr;
  candidate.slots = worker.station->device().slots();
}

}  // namespace yoke
