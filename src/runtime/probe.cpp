#include "runtime/probe.hpp"

#include "compiler/work.hpp"

namespace yoke {
namespace {

/// A kind of job that has taken less time than this does not matter.
constexpr double worth_probing = 0.02;

double best_rate(const Stage& stage, const Worker& worker, Split& split) {
  double best = 0;
  const Stopwatch all;
  for (int run = 0; run < 3 || all.seconds() < worth_probing; ++run) {
    const Stopwatch watch;
    if (worker.champion != nullptr) {
      worker.champion->mapper->map(split);
    } else {
      map_on_host(stage, split);
    }
    best = std::max(best, static_cast<double>(split.frame.count) / watch.seconds());
  }
  return best;
}

void probe_shares(const Stage& stage, const Worker& worker, const Split& specimen, Profile::Job& job) {
  const bool on_cores = worker.station == nullptr || worker.info.kind == "cpu";
  const int all = on_cores && worker.station != nullptr ? worker.station->device().width() : worker.info.compute_units;
  // A piece of a stream is a single block.
  const std::int64_t block =
      specimen.blocks() > 1 ? specimen.block_records : round_up(specimen.frame.count / (4L * all) + 1, 64);
  Rehearsal rehearsal(stage, specimen, 0, specimen.frame.count, block);
  rehearsal.split.recurs = true;
  double best = 0;
  for (int units = all; units > 0; units /= 2) {
    rehearsal.split.compute_units = units;
    const double rate = best_rate(stage, worker, rehearsal.split);
    job.shares.push_back({worker.info.id, units, rate});
    best = std::max(best, rate);
    if (rate < 0.6 * best) return;
  }
}

}  // namespace

void measure_for_profile(Runtime& runtime, const Stage& stage, Crew& crew, const Split& specimen, int number,
                         Profile::Job& job) {
  if (!stage.trace_map) return;
  try {
    job.work = count_work(crew.trace(), stage, specimen.frame);
    for (const Worker& worker : crew.workers()) {
      bool is_due = false;
      runtime.history().change<Experience>(job.kind, [&](Experience& kept) {
        is_due = kept.worked_in_run >= worth_probing && worker.records > 0 && kept.probed.insert(worker.key).second;
      });
      if (!is_due) continue;
      const Timed timed(runtime.recorder(), Profile::Activity::Probe, number, worker.info.id);
      probe_shares(stage, worker, specimen, job);
    }
  } catch (const Error& error) {
    runtime.ledger().notice(std::string("the profile lacks a job's measurements: ") + error.what());
  }
}

}  // namespace yoke
