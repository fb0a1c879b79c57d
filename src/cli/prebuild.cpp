#include <fmt/format.h>

#include <charconv>

#include "bench/small_jobs.hpp"
#include "cli/commands.hpp"
#include "cli/opencl_devices.hpp"
#include "yoke/io/output.hpp"

namespace yoke::cli {
namespace {

std::vector<int> counts(const Flags& flags, const std::string& name) {
  constexpr int most = 4096;
  std::vector<int> found;
  for (const std::string_view text : flags.list(name)) {
    int& count = found.emplace_back();
    if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 || count > most) {
      throw UsageError(fmt::format("--{} takes numbers from 1 to {}, not \"{}\"", name, most, text));
    }
  }
  return found;
}

std::vector<bench::SmallJob> chosen_jobs(const Flags& flags) {
  std::vector<bench::SmallJob> jobs = bench::small_jobs(counts(flags, "columns"), counts(flags, "classes"));
  if (flags.has("tune")) std::ranges::move(bench::tuning_jobs(counts(flags, "columns")), std::back_inserter(jobs));
  const std::vector<std::string> names = flags.list("jobs");
  for (const std::string& name : names) {
    if (std::ranges::count(jobs, name, &bench::SmallJob::command) == 0) {
      throw UsageError(fmt::format("there is no job \"{}\" to build", name));
    }
  }
  std::erase_if(jobs, [&](const auto& job) { return !names.empty() && std::ranges::count(names, job.command) == 0; });
  return jobs;
}

double build_seconds(const Engine& engine) {
  double seconds = 0;
  for (const DeviceUse& use : engine.statistics().devices) seconds += use.build_seconds;
  return seconds;
}

std::string build_for(const bench::SmallJob& job, const Engine& engine) {
  const std::size_t kernels = engine.kernels().size();
  const double seconds = build_seconds(engine);
  try {
    job.run(engine);
  } catch (const TraceError& error) {
    return fmt::format("  skipped: {}", error.what());
  }
  return fmt::format("{:>8}{:>9.2f}", engine.kernels().size() - kernels, build_seconds(engine) - seconds);
}

}  // namespace

void prebuild_command(Arguments arguments) {
  const FlagGroup own{"",
                      {opencl_devices_flag(),
                       {"columns", "LIST", "k-means: the numbers of columns to build for", "16"},
                       {"classes", "LIST", "Bayes: the numbers of classes to build for", "2"},
                       {"jobs", "LIST", "Any of kmeans, pagerank, bayes and wordcount (default: all)"},
                       {"tune", "", "Also find the fastest tuning of k-means' kernels"}}};
  const Flags flags("yoke prebuild", "Runs each job on a little generated data, so that its kernels are in the cache.",
                    {own}, arguments);
  if (!flags.operands().empty()) throw UsageError("this command takes no input");
  const std::vector<bench::SmallJob> jobs = chosen_jobs(flags);
  const std::vector<DeviceInfo> devices = opencl_devices_of(flags);

  OutputFile table("-");
  table.write(fmt::format("{:<8}{:<32}{:>8}{:>9}\n", "device", "job", "kernels", "seconds"));
  for (const DeviceInfo& device : devices) {
    const Engine engine({.device = device.id, .tune = flags.has("tune")});
    for (const bench::SmallJob& job : jobs) {
      table.write(fmt::format("{:<8}{:<32}{}\n", device.id, job.name(), build_for(job, engine)));
    }
    for (const std::string& notice : engine.statistics().notices) fmt::print(stderr, "note: {}\n", notice);
  }
}

}  // namespace yoke::cli
