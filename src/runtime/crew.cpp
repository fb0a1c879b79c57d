#include "runtime/crew.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "yoke/math.hpp"

namespace yoke {
namespace {

// Under "auto", in seconds of host time. A job shorter than the first cannot repay its launches. The others are what
// jobs of one kind must add up to before OpenCL and a cached kernel are loaded, and before a kernel is compiled.
constexpr double worth_launching = 0.001;
constexpr double worth_loading = 0.05;
constexpr double worth_compiling = 0.3;

/// A driver and its compiler would dwarf a smaller budget.
constexpr std::int64_t memory_for_opencl = 256 << 20;

/// Jobs of one kind run at about one speed.
std::uint64_t kind_of(const Stage& stage) {
  std::uint64_t kind = random_bits(hash_bytes(stage.identity.name()), stage.table_bytes());
  for (const Port& port : stage.ports) kind = random_bits(kind, port.layout.bytes);
  return random_bits(kind, power_of_two_above(stage.source().size()));
}

}  // namespace

Crew::Crew(Runtime& runtime, const Stage& stage, int host_slots)
    : runtime_(runtime),
      stage_(stage),
      kind_(kind_of(stage)),
      experience_(runtime.history().recall(kind_)),
      host_only_(!stage.trace_map),
      workers_(1) {
  candidates_.push_back({.shares_cores = runtime.automatic(),
                         .slots = host_slots,
                         .usable = runtime.uses_host(),
                         .earlier_rate = experience_.rate_of("host")});
  if (!runtime.automatic() && !runtime.stations().empty()) hire_named();
}

void Crew::hire_named() {
  if (host_only_) {
    return leave_to_host(
        "its functor or combiner takes yoke::HostContext or plain types; for a device, declare every "
        "parameter as auto");
  }
  trace_ = trace(stage_);
  runtime_.traces().verify(*trace_, stage_);
  if (!runtime_.traces().trusts(*trace_)) return leave_to_host({});
  for (Station* station : runtime_.stations()) station->build(*trace_, false);
  for (Station* station : runtime_.stations()) hire(*station, station->build(*trace_, false));
}

void Crew::recruit(std::int64_t waiting) {
  const Candidate& on_host = candidates_[0];
  if (host_only_ || on_host.rate() == 0 || runtime_.budget().bytes() < memory_for_opencl) return;
  const double at_stake =
      experience_.host_seconds + on_host.busy_seconds + static_cast<double>(waiting) / on_host.rate();
  if (static_cast<double>(std::max(stage_.source().size(), on_host.done + waiting)) / on_host.rate() <
          worth_launching ||
      at_stake < worth_loading)
    return;

  for (Station* station : runtime_.stations()) {
    if (station->benched || std::ranges::count(workers_, station, &Worker::station) > 0) continue;
    try {
      if (!trace_) trace_ = trace(stage_);
      // A CPU device has the host's cores, so it can only win by lanes.
      if (station->device().info().kind == "cpu" && !runs_in_lanes(trace_->program)) continue;
      if (!verified_) runtime_.traces().verify(*trace_, stage_);
      verified_ = true;
      if (!runtime_.traces().trusts(*trace_)) return leave_to_host({});
      const Station::Build build = station->build(*trace_, at_stake < worth_compiling);
      if (is_ready(build) && build.get()) hire(*station, build);
    } catch (const TraceError& error) {
      if (!verified_) return leave_to_host(error.what());
      runtime_.ledger().notice(fmt::format("a job ran without {}: {}", station->device().info().id, error.what()));
    } catch (const DeviceError& error) {
      bench(*station, error);
    }
  }
}

void Crew::hire(Station& station, const Station::Build& build) {
  static std::atomic<std::uint64_t> samples = 0;
  workers_.push_back({workers_.size(), &station, build.get(), build.get()->bind(stage_, trace_->shared),
                      std::make_unique<SampleCheck>(stage_, ++samples)});
  const DeviceInfo& info = station.device().info();
  candidates_.push_back({.shares_cores = runtime_.automatic() && info.kind == "cpu",
                         .slots = station.device().slots(),
                         .earlier_rate = experience_.rate_of(info.id)});
}

void Crew::bench(Station& station, const DeviceError& error) {
  station.benched = true;
  runtime_.ledger().notice(fmt::format("{}; the other devices took over its work", error.what()));
}

void Crew::leave_to_host(const std::string& reason) {
  if (!reason.empty()) runtime_.ledger().notice("a job ran on the host: " + reason);
  host_only_ = true;
  for (Candidate& candidate : candidates_) candidate.usable = &candidate == candidates_.data();
}

Worker* Crew::assign(const Split& split, std::int64_t waiting) {
  if (runtime_.automatic()) recruit(waiting);
  const auto chosen = select_device(candidates_, split.frame.count, waiting);
  if (!chosen) return nullptr;
  candidates_[*chosen].start(split.frame.count, clock_.seconds());
  return &workers_[*chosen];
}

Worker& Crew::assign_to_host(const Split& split) {
  candidates_[0].start(split.frame.count, clock_.seconds());
  return workers_.front();
}

Attempt Crew::map(Worker& worker, Split& split) {
  if (worker.station != nullptr) return map_on_device(worker, split);
  map_on_host(stage_, split);
  runtime_.ledger().add({host_info(runtime_.options().threads), split.frame.count});
  return Attempt::Mapped;
}

Attempt Crew::map_on_device(Worker& worker, Split& split) {
  try {
    const SampleCheck::Verdict verdict = worker.check->check(*worker.mapper, split);
    if (verdict == SampleCheck::Verdict::Differs) return Attempt::KernelDiffers;
    if (verdict == SampleCheck::Verdict::Faulted) return Attempt::Faulted;
    const Mapper::Outcome outcome = worker.mapper->map(split);
    if (outcome.faulted) return Attempt::Faulted;
    runtime_.ledger().add({worker.station->device().info(), split.frame.count, outcome.transfer_seconds});
    return Attempt::Mapped;
  } catch (const DeviceError& error) {
    if (!runtime_.automatic()) throw;
    bench(*worker.station, error);
    return Attempt::DeviceFailed;
  }
}

void Crew::finished(const Worker& worker, Split& split, Attempt attempt) {
  Candidate& candidate = candidates_[worker.number];
  candidate.finish(split.frame.count, clock_.seconds());
  if (attempt == Attempt::Mapped) {
    kernel_output_used_ = kernel_output_used_ || worker.station != nullptr;
    if (worker.station != nullptr && host_only_) split.error = std::make_exception_ptr(TaintedJob{});
  } else if (attempt == Attempt::DeviceFailed) {
    candidate.usable = false;
  } else if (attempt == Attempt::KernelDiffers) {
    runtime_.traces().distrust(*trace_);
    leave_to_host(
        fmt::format("on sampled records its kernel for {} gave another result than its functor, and all of that "
                    "kernel's output was "
                    "discarded; does the functor change a plain variable, or read memory that it was not passed?",
                    worker.station->device().info().id));
    if (kernel_output_used_) split.error = std::make_exception_ptr(TaintedJob{});
  }
}

void Crew::record() {
  for (const Worker& worker : workers_) {
    const Candidate& candidate = candidates_[worker.number];
    if (candidate.done == 0 || !candidate.usable) continue;
    runtime_.history().record(kind_, worker.station == nullptr ? "host" : worker.station->device().info().id,
                              candidate.rate(), candidate.busy_seconds);
  }
}

}  // namespace yoke
