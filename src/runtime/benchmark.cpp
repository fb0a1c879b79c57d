#include "yoke/benchmark.hpp"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cmath>

#include "compiler/work.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

double transfer_seconds(const Engine* engine) {
  double seconds = 0;
  if (engine == nullptr) return seconds;
  for (const DeviceUse& use : engine->statistics().devices) seconds += use.transfer_seconds;
  return seconds;
}

void check(const std::string& label, const Benchmark::Answer& answer, const Benchmark::Answer& expected,
           double tolerance) {
  if (answer.size() != expected.size()) {
    throw Error(fmt::format("{} gave {} numbers, but the host gave {}", label, answer.size(), expected.size()));
  }
  for (std::size_t i = 0; i < answer.size(); ++i) {
    if (answer[i] == expected[i] || std::abs(answer[i] - expected[i]) <= tolerance * std::abs(expected[i])) continue;
    throw Error(
        fmt::format("{} gave {} as number {} of its answer, but the host gave {}", label, answer[i], i, expected[i]));
  }
}

/// From one more run, on the host, in which the functors' operations and bytes are counted.
std::vector<Profile::Job> counted_jobs(const Benchmark::Prepare& prepare, EngineOptions settings) {
  settings.device = "host";
  settings.profile = EngineOptions::Profiling::Full;
  const Engine engine(settings);
  const Benchmark::Job job = prepare(engine);
  const auto prepared = std::ssize(engine.profile().jobs);
  job();
  std::vector<Profile::Job> jobs = engine.profile().jobs;
  jobs.erase(jobs.begin(), jobs.begin() + prepared);
  return jobs;
}

double roofline_seconds(const std::vector<Profile::Job>& jobs, const Ceilings& ceilings) {
  double seconds = 0;
  for (const Profile::Job& job : jobs) {
    if (!job.work) continue;
    seconds += static_cast<double>(job.records) *
               std::max(computing_seconds(*job.work, ceilings), moving_seconds(*job.work, ceilings));
  }
  return seconds;
}

}  // namespace

double Timing::median_seconds() const {
  return (warm_seconds[(warm_seconds.size() - 1) / 2] + warm_seconds[warm_seconds.size() / 2]) / 2;
}

void Benchmark::time(Timing timing, const Job& job, double tolerance, const Engine* engine) {
  for (int run = 0; run <= runs_; ++run) {
    const Stopwatch watch;
    const Answer answer = job();
    (run == 0 ? timing.cold_seconds : timing.warm_seconds.emplace_back()) = watch.seconds();
    if (run == 0) timing.cold_transfer_seconds = transfer_seconds(engine);
    if (run == 0 && timings_.empty()) expected_ = answer;
    check(timing.label, answer, expected_, tolerance);
  }
  std::ranges::sort(timing.warm_seconds);
  timing.warm_transfer_seconds = (transfer_seconds(engine) - timing.cold_transfer_seconds) / runs_;
  if (engine != nullptr) timing.notices = engine->statistics().notices;
  timings_.push_back(std::move(timing));
}

void Benchmark::add_reference(const std::string& label, const std::string& description, const Job& job,
                              double tolerance) {
  time({label, description, true}, job, tolerance, nullptr);
}

Benchmark benchmark(std::string name, const Benchmark::Prepare& prepare, const BenchmarkOptions& options) {
  if (options.runs < 1) throw UsageError("a benchmark needs at least one timed run");
  const std::vector<DeviceInfo> known = list_devices().devices;
  std::vector<std::string> devices = options.devices;
  if (devices.empty()) {
    for (const DeviceInfo& device : known) devices.push_back(device.id);
    if (known.size() > 1) devices.emplace_back("auto");
  }
  std::erase(devices, "host");
  devices.insert(devices.begin(), "host");

  Benchmark result;
  result.name_ = std::move(name);
  result.runs_ = options.runs;
  auto named_by = [&](const std::string& device) {
    std::vector<DeviceInfo> named = known;
    std::erase_if(named, [&](const DeviceInfo& one) { return one.id != device && one.kind != device; });
    return named;
  };
  for (const std::string& device : devices) {
    std::vector<std::string> names;
    for (const DeviceInfo& one : named_by(device)) names.push_back(fmt::format("{} ({})", one.name, one.driver));
    EngineOptions settings = options.engine;
    settings.device = device;
    const Engine engine(settings);
    result.threads_ = engine.threads();
    result.time({device, fmt::to_string(fmt::join(names, ", "))}, prepare(engine), options.tolerance, &engine);
  }

  const std::vector<Profile::Job> jobs = counted_jobs(prepare, options.engine);
  for (Timing& timing : result.timings_) {
    if (const auto named = named_by(timing.label); named.size() == 1) {
      timing.roofline_seconds = roofline_seconds(jobs, measure_ceilings(named.front(), options.engine));
    }
  }
  return result;
}

std::string Benchmark::table() const {
  std::string text = fmt::format("{}; {} threads, median of {} runs, answers equal\n", name_, threads_, runs_);
  text += fmt::format("  {:<14}{:>9}{:>9}{:>8}{:>12}{:>10}{:>10}\n", "device", "cold s", "warm s", "spread",
                      "transfer s", "roofline", "speed-up");
  for (const Timing& row : timings_) {
    const double median = row.median_seconds();
    const std::string share =
        row.roofline_seconds > 0 ? fmt::format("{:.0f}%", 100 * row.roofline_seconds / median) : "-";
    const char* role = &row == timings_.data() ? "CPU-only baseline: " : row.is_reference ? "not Yoke: " : "";
    text += fmt::format("  {:<14}{:>9.3f}{:>9.3f}{:>7.0f}%{:>12.3f}{:>10}{:>9.2f}x  {}{}\n", row.label,
                        row.cold_seconds, median, 100 * (row.warm_seconds.back() - row.warm_seconds.front()) / median,
                        row.warm_transfer_seconds, share, timings_.front().median_seconds() / median, role,
                        row.description);
    for (const std::string& notice : row.notices) text += fmt::format("    note: {}\n", notice);
  }
  return text;
}

std::string Benchmark::json() const {
  boost::json::array rows;
  for (const Timing& row : timings_) {
    rows.push_back({{"label", row.label},
                    {"description", row.description},
                    {"reference", row.is_reference},
                    {"cold_seconds", row.cold_seconds},
                    {"median_seconds", row.median_seconds()},
                    {"warm_seconds", boost::json::array(row.warm_seconds.begin(), row.warm_seconds.end())},
                    {"cold_transfer_seconds", row.cold_transfer_seconds},
                    {"warm_transfer_seconds", row.warm_transfer_seconds},
                    {"roofline_seconds", row.roofline_seconds},
                    {"speed_up", timings_.front().median_seconds() / row.median_seconds()},
                    {"notices", boost::json::array(row.notices.begin(), row.notices.end())}});
  }
  return boost::json::serialize(boost::json::object{{"name", name_}, {"threads", threads_}, {"timings", rows}});
}

}  // namespace yoke
