#include "runtime/recruiter.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/hash.hpp"
#include "compiler/work.hpp"
#include "yoke/math.hpp"

namespace yoke {
namespace {

/// A job that takes the host less than this cannot repay its launches.
constexpr double worth_launching = 0.001;
/// A driver and its compiler would dwarf a smaller budget.
constexpr std::int64_t memory_for_opencl = 256 << 20;
/// The share of its ceilings at which a kernel that has never run is taken to work.
constexpr double hoped_efficiency = 0.4;

bool shares_cores(const Station& station) { return station.info().kind == "cpu"; }

}  // namespace

std::uint64_t kind_of(const Stage& stage) {
  std::uint64_t kind = random_bits(hash_bytes(stage.identity.name()), stage.table_bytes());
  for (const Port& port : stage.ports) kind = random_bits(kind, port.layout.bytes);
  // A stream's records are parsed beside the map, and a few records are mostly overhead.
  const std::int64_t size = stage.source().size();
  return random_bits(kind, size == Source::streamed ? 0 : size <= 4096 ? 1 : 2);
}

void foresee_devices(Runtime& runtime, const Stage& stage, std::int64_t size) {
  if (!runtime.automatic() || runtime.budget().bytes() < memory_for_opencl) return;
  const std::uint64_t key = random_bits(kind_of(stage), std::bit_width(static_cast<std::uint64_t>(size)));
  if (runtime.foresight().begin_reading(key)) runtime.stations(false);
}

Recruiter::Recruiter(Runtime& runtime, const Stage& stage, Crew& crew, Selector& selector)
    : runtime_(runtime),
      stage_(stage),
      crew_(crew),
      selector_(selector),
      kind_(kind_of(stage)),
      experience_(runtime.history().recall<Experience>(kind_)),
      startup_(runtime.history().recall<Startup>()) {
  startup_.load += experience_.verifying;
  Candidate& host = selector[Selector::host];
  host.cost = experience_.devices["host"].cost;
  if (runtime.options().device == "host") {
    reasons_[""] = "only the host was named";
    return;
  }
  host.on_trial = !host.cost.is_measured() && !crew.is_host_only();
  if (!runtime.automatic()) {
    reasons_[""] = "the devices were named";
    hire_all();
  } else if (runtime.options().tune) {
    reasons_[""] = "every device was brought in, to be tuned";
    hire_all();
  } else if (runtime.budget().bytes() < memory_for_opencl) {
    reasons_[""] = "the memory budget leaves no room for an OpenCL driver";
    crew.leave_to_host({});
  }
}

void Recruiter::hire_all() {
  const std::vector<Station*> stations = runtime_.stations(true);
  if (stations.empty()) return;
  if (crew_.is_host_only() && runtime_.automatic()) return;
  if (crew_.is_host_only()) {
    return crew_.leave_to_host(
        "its functor or combiner takes yoke::HostContext or plain types; for a device, declare every "
        "parameter as auto");
  }
  auto build = [&](Station* station) {
    return station->build(crew_.trace(), station->tuner(crew_.trace())->best(), false);
  };
  for (Station* station : stations) {
    if (runtime_.automatic() && station->benched) continue;
    attempt(*station, [&] {
      if (crew_.verify()) build(station);
      return true;
    });
  }
  for (Station* station : stations) {
    settled_.insert(station);
    if (crew_.is_host_only() || (runtime_.automatic() && station->benched)) continue;
    attempt(*station, [&] {
      hire(*station, build(station).get(), runtime_.options().tune || stations.size() > 1 || runtime_.uses_host());
      // The user wants to see it work.
      selector_[crew_.workers().size() - 1].patience = 0.05;
      return true;
    });
  }
}

/// What `step` returns. Under "auto", its failure settles the station's case and not the job's.
bool Recruiter::attempt(Station& station, const std::function<bool()>& step) {
  try {
    return step();
  } catch (const TraceError& error) {
    if (!runtime_.automatic()) throw;
    if (crew_.is_verified()) {
      runtime_.ledger().notice(fmt::format("a job ran without {}: {}", station.info().id, error.what()));
      reasons_[station.info().id] = "cannot run its kernel";
    } else {
      crew_.leave_to_host(error.what());
    }
  } catch (const DeviceError& error) {
    station.forget_builds();  // the next job may find it well again
    if (!runtime_.automatic()) throw;
    crew_.bench(station, error);
  }
  return true;
}

void Recruiter::hire(Station& station, const std::shared_ptr<const BuiltKernel>& kernel, bool on_trial) {
  const auto known = experience_.devices.find(station.key());
  const Cost cost = known != experience_.devices.end() ? known->second.cost : Cost{};
  crew_.hire(station, kernel,
             {.shares_cores = runtime_.automatic() && shares_cores(station),
              .has_own_memory = !shares_cores(station) || runtime_.options().copy_buffers,
              .cost = cost,
              .on_trial = on_trial && (runtime_.automatic() || !cost.is_measured() || experience_.jobs_in_run == 0)});
}

Outlay Recruiter::outlay_at(double per_record, std::int64_t records, std::int64_t waiting) const {
  return {experience_, startup_, per_record, records, waiting, stage_.source().size() != Source::streamed};
}

void Recruiter::recruit(std::int64_t records, std::int64_t waiting, const Frame& sample) {
  expects_help_ = false;
  if (crew_.is_host_only() || waiting == 0) return;
  for (std::size_t device = 1; device < crew_.workers().size(); ++device) tune(device, records, waiting);
  const Cost& on_host = selector_[Selector::host].cost;
  if (!runtime_.automatic() || runtime_.options().tune || !on_host.is_measured()) return;

  const Outlay outlay = outlay_at(on_host.held.mean, records, waiting);
  if (outlay.job_seconds() < worth_launching || !wants_drivers(outlay)) return;
  // Asked first and once: drivers that arrive in between must not pass for a machine without devices.
  expects_help_ = !runtime_.has_drivers();
  const std::vector<Station*> stations = runtime_.stations(false);
  reasons_[""] = expects_help_      ? "the OpenCL drivers were still loading"
                 : stations.empty() ? "there is no OpenCL device"
                                    : "";
  if (expects_help_) return;
  for (Station* station : stations) {
    if (settled_.contains(station) || crew_.is_host_only()) continue;
    if (station->benched || attempt(*station, [&] { return consider(*station, outlay, sample); }))
      settled_.insert(station);
  }
  retry_host(outlay);
  if (experience_.is_looking && settled_.size() == stations.size()) {
    experience_.is_looking = false;
    experience_.look_after = outlay.next_look();
  }
}

bool Recruiter::wants_drivers(const Outlay& outlay) {
  if (runtime_.has_asked_for_drivers()) return true;
  const double seconds = startup_.drivers + startup_.load;
  const bool one_pays = std::ranges::any_of(experience_.devices, [&](const auto& device) {
    return device.first != "host" && outlay.pays(device.second, seconds);
  });
  if (one_pays) return true;
  if (!outlay.may_look(seconds)) {
    reasons_[""] = experience_.look_after > 0 ? "in earlier runs no device saved more than loading OpenCL costs"
                                              : "it was too short to repay loading OpenCL";
    return false;
  }
  begin_looking(outlay);
  return true;
}

// If the engine ends before the look does, the next one waits twice as long.
void Recruiter::begin_looking(const Outlay& outlay) {
  if (!std::exchange(experience_.is_looking, true)) experience_.look_after = 2 * outlay.horizon();
}

Experience::Known Recruiter::guess(Station& station, const Frame& sample) {
  const Work work = count_work(crew_.trace(), stage_, sample);
  const Ceilings ceilings = station.device().ceilings(false);
  Experience::Known device{.cost = {}, .shares_cores = shares_cores(station)};
  device.cost.held.mean =
      std::max(computing_seconds(work, ceilings) / hoped_efficiency, moving_seconds(work, ceilings));
  device.cost.sent.mean =
      device.cost.held.mean + (ceilings.link_bytes > 0 ? work.memory_bytes / ceilings.link_bytes : 0);
  return device;
}

bool Recruiter::consider(Station& station, const Outlay& outlay, const Frame& sample) {
  std::string_view& reason = reasons_[station.info().id];
  auto known = experience_.devices.find(station.key());
  const bool is_measured = known != experience_.devices.end() && known->second.cost.is_measured();
  const bool is_better = is_measured && outlay.saving(known->second) > 0;
  if (is_measured && !is_better) {
    reason = "was no faster in earlier jobs";
    const double trial = startup_.load + known->second.cost.setup + outlay.job_seconds() / 8;
    if (!outlay.may_retry(known->second, trial)) return true;
  } else if (!is_measured) {
    reason = "was not worth loading a kernel for";
    if (!outlay.may_look(startup_.load)) return false;
    begin_looking(outlay);
    // A CPU device has the host's cores, so it can only win by lanes.
    reason = "shares the host's cores, and would have no lanes for this functor";
    if (shares_cores(station) && !runs_in_lanes(crew_.trace().program)) return true;
    known = experience_.devices.insert_or_assign(station.key(), guess(station, sample)).first;
    reason = "could not beat the host, going by the functor's counts and its own ceilings";
    if (outlay.saving(known->second) <= 0) return true;
  }

  const Trace& traced = crew_.trace();
  const KernelTuning tuning = station.tuner(traced)->best();
  reason = "would have saved less than loading its kernel costs";
  if (is_better && !station.has_begun(traced, tuning) && !outlay.pays(known->second, startup_.load)) return false;
  if (!crew_.verify()) return true;
  Station::Build build = station.build(traced, tuning, true);
  if (is_ready(build) && !build.get()) {
    reason = "had no kernel, and the savings so far would not repay compiling one";
    if (!outlay.repays_kernel(outlay.saving(known->second))) return is_measured && !is_better;
    experience_.look_after = 0;  // the next run will find the kernel, or have its turn to compile it
    reason = "had no kernel, and this run had compiled enough";
    if (!runtime_.may_compile(outlay.seconds_ahead())) return false;
    experience_.paid_until = outlay.horizon();
    build = station.build(traced, tuning, false);
  }
  reason = "was still building its kernel";
  if (!is_ready(build)) {
    expects_help_ = true;
    return false;
  }
  reason = is_better ? "was known to be faster" : is_measured ? "was tried again" : "was tried for the first time";
  if (is_better) runtime_.foresight().device_pays();
  hire(station, build.get(), !is_better);
  return true;
}

/// The host is measured again now and then while a CPU device has its cores.
void Recruiter::retry_host(const Outlay& outlay) {
  if (crew_.workers().size() == 1 || std::exchange(host_was_considered_, true)) return;
  if (crew_.workers().front().records == 0 && outlay.may_retry(experience_.devices["host"], outlay.job_seconds() / 8)) {
    selector_[Selector::host].on_trial = true;
  }
}

void Recruiter::tune(std::size_t device, std::int64_t records, std::int64_t waiting) {
  Worker& worker = crew_.workers()[device];
  const bool eager = runtime_.options().tune;
  if (worker.challenger != nullptr || worker.records == 0 || worker.station->benched) return;
  const double ahead = outlay_at(selector_[device].cost.held.mean, records, waiting).seconds_ahead();
  const auto tuning = worker.tuner->challenger([&] { return worker.champion->kernel->neighbours(); }, ahead, eager);
  if (!tuning) return;
  try {
    const Station::Build build = worker.station->build(crew_.trace(), *tuning, false);
    if (!eager && !is_ready(build)) return;
    if (build.get()->tuning() != *tuning) return worker.tuner->disqualify(*tuning);
    crew_.challenge(worker, build.get());
  } catch (const Error&) {
    worker.tuner->disqualify(*tuning);  // the champion goes on
  }
}

void Recruiter::record(double seconds) {
  for (std::size_t device = 1; device < crew_.workers().size(); ++device) {
    const Worker& worker = crew_.workers()[device];
    worker.tuner->worked(static_cast<double>(worker.records) * selector_[device].cost.held.mean);
  }
  std::set<std::string> present{"host"};
  for (const Station* station : runtime_.has_drivers() ? runtime_.stations(false) : std::vector<Station*>()) {
    if (!station->benched) present.insert(station->key());
  }
  runtime_.history().change<Experience>(kind_, [&](Experience& kept) {
    ++kept.jobs_in_run;
    kept.worked += seconds;
    kept.worked_in_run += seconds;
    kept.look_after = experience_.look_after;
    kept.paid_until = experience_.paid_until;
    if (crew_.verify_seconds() > 0) kept.verifying = crew_.verify_seconds();
    kept.is_looking = experience_.is_looking;
    for (std::size_t device = 0; device < crew_.workers().size(); ++device) {
      const Worker& worker = crew_.workers()[device];
      if (selector_[device].cost.is_measured() && selector_.has_started(device)) {
        kept.devices[worker.key] = {selector_[device].cost, device == 0 || shares_cores(*worker.station), kept.worked};
      }
    }
    if (runtime_.automatic() && runtime_.has_drivers()) {
      std::erase_if(kept.devices, [&](const auto& known) { return !present.contains(known.first); });
    }
  });
}

std::vector<std::string> Recruiter::reasons() const {
  std::vector<std::string> reasons;
  if (!stage_.trace_map) return {"its functor is host code"};
  if (reasons_.empty() && !crew_.is_host_only()) {
    reasons.emplace_back(experience_.devices.at("host").cost.is_measured()
                             ? "it was too short to repay a launch"
                             : "it had ended before a device could be considered");
  }
  for (const auto& [device, clause] : reasons_) {
    if (!clause.empty()) reasons.push_back(fmt::format("{}{}{}", device, device.empty() ? "" : " ", clause));
  }
  for (const Station* station : runtime_.has_drivers() ? runtime_.stations(false) : std::vector<Station*>()) {
    if (station->benched) reasons.push_back(station->info().id + " has failed, and is benched");
  }
  if (crew_.is_host_only() && runtime_.has_drivers()) reasons.emplace_back("its functor gave no usable kernel");
  for (std::size_t device = 1; device < crew_.workers().size(); ++device) {
    const Worker& worker = crew_.workers()[device];
    if (!selector_.has_started(device) && !crew_.is_host_only()) {
      reasons.push_back(worker.info.id + " would have ended no part sooner than the others");
    }
  }
  return reasons;
}

}  // namespace yoke
