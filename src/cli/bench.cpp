#include <fmt/format.h>

#include <functional>

#include "bench/scheduling.hpp"
#include "bench/workloads.hpp"
#include "cli/commands.hpp"
#include "yoke/io/output.hpp"

namespace yoke::cli {

void bench_command(Arguments arguments) {
  const FlagGroup own{"",
                      {{"device", "LIST", "Devices to time, each alone (default: every device, then auto)"},
                       {"threads", "N", "Host cores to use (default: all)"},
                       {"runs", "N", "Timed runs after the first", "5"},
                       {"rows", "N", "Points, edges or pixels; a quarter as many documents or lines", "2000000"},
                       {"columns", "D", "k-means: columns", "16"},
                       {"k", "K", "k-means: clusters", "64"},
                       {"spread", "S", "k-means: the blobs' standard deviation", "8"},
                       {"max-iter", "N", "k-means and PageRank: iterations", "20"},
                       {"json", "FILE", "Write the figures as JSON"}}};
  const Flags flags("yoke bench [JOB...]",
                    "Times jobs on generated data, on each device and on the host alone, and checks that the answers "
                    "agree.\nJOB is kmeans, pagerank, bayes, wordcount or mandelbrot; without one, all run.\n"
                    "`yoke bench scheduling` compares scheduling policies instead.",
                    {own}, arguments);
  const BenchmarkOptions options{.devices = flags.list("device"),
                                 .runs = flags.count("runs", 1),
                                 .engine = {.threads = flags.has("threads") ? flags.count("threads", 1) : 0}};
  if (flags.operands() == std::vector<std::string>{"scheduling"}) {
    fmt::print("{}\n{}", bench::simulated_schedules(), bench::overlapped_jobs(options.engine.threads, options.runs));
    return;
  }
  const int rows = flags.count("rows", 1);
  const bench::Blobs blobs{flags.count("columns", 1), flags.count("k", 1), flags.number("spread"), 0};
  const int iterations = flags.count("max-iter", 1);
  const std::map<std::string, std::function<Benchmark()>> jobs{
      {"kmeans", [&] { return bench::time_kmeans(blobs, rows, iterations, options); }},
      {"pagerank",
       [&] {
         return bench::time_pagerank({rows / 16 + 1, 0}, rows, iterations, options);
       }},
      {"bayes",
       [&] {
         return bench::time_bayes({100'000, 50, 20, 0}, rows / 4 + 1, options);
       }},
      {"wordcount",
       [&] {
         return bench::time_wordcount({1'000'000, 0}, rows / 4 + 1, options);
       }},
      {"mandelbrot", [&] { return bench::time_mandelbrot(rows, options); }}};

  std::vector<std::string> names = flags.operands();
  for (const std::string& name : names) {
    if (!jobs.contains(name)) throw UsageError(fmt::format("there is no job \"{}\" to time", name));
  }
  if (names.empty()) std::ranges::transform(jobs, std::back_inserter(names), [](const auto& job) { return job.first; });
  std::optional<OutputFile> json;
  if (flags.has("json")) json.emplace(flags.text("json"));

  OutputFile table("-");
  std::vector<std::string> objects;
  for (const std::string& name : names) {
    const Benchmark timed = jobs.at(name)();
    table.write((objects.empty() ? "" : "\n") + timed.table());
    objects.push_back(timed.json());
  }
  if (json) {
    json->write(fmt::format("[{}]\n", fmt::join(objects, ",\n")));
    json->commit();
  }
}

}  // namespace yoke::cli
