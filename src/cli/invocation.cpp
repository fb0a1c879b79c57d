#include "cli/invocation.hpp"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <filesystem>

namespace yoke::cli {
namespace {

EngineOptions engine_options(const Flags& flags, ProgressBar& bar) {
  EngineOptions options{.device = flags.text("device"),
                        .threads = flags.has("threads") ? flags.count("threads", 1) : 0};
  options.on_progress = [&bar](const Progress& progress) { bar.show(progress); };
  if (flags.has("memory")) options.memory = flags.bytes("memory");
  options.spill_dir = flags.text_or_empty("spill-dir");
  if (flags.has("kernel-shape")) force_shape(options, flags.text("kernel-shape"));
  if (flags.has("split-records")) options.split_records = flags.count("split-records", 1);
  options.dump_dir = flags.text_or_empty("dump");
  options.tune = flags.has("tune");
  if (flags.has("explain") || flags.has("trace")) options.profile = EngineOptions::Profiling::Timeline;
  if (flags.has("profile")) options.profile = EngineOptions::Profiling::Full;
  return options;
}

}  // namespace

void force_shape(EngineOptions& options, const std::string& shape) {
  options.kernel.shape = shape == "gpu" ? KernelShape::Gpu : KernelShape::Cpu;
  options.copy_buffers = options.kernel.shape == KernelShape::Gpu;
}

FlagGroup job_flags() {
  return {"Job",
          {{"o,output", "FILE", "Write the result here, atomically, in place of standard output"},
           {"device", "DEVICES", "auto, host, cpu, gpu, or ids from `yoke devices` such as host,gpu0", "auto"},
           {"threads", "N", "Host cores to use (default: all)"},
           {"memory", "SIZE",
            "Budget for the job's data, such as 512M or 8G; beyond it, spill (default: 3/4 of the memory)"},
           {"spill-dir", "DIR", "Where to spill (default: $TMPDIR, or /var/tmp)"},
           {"report", "FILE", "Write times, devices and the result's figures as JSON"},
           {"explain", "", "Say on standard error why each stage ran where it did"},
           {"trace", "FILE", "Write a timeline as JSON that Perfetto loads"},
           {"profile", "FILE", "Write an HTML page of timelines, rooflines and bottlenecks; measuring takes time"},
           {"tune", "", "Try every tuning of each kernel now, and remember the fastest"},
           {"dump", "DIR", "Save a launch that fails here, with its data"},
           {"q,quiet", "", "Show no progress and no summary"},
           {"kernels", "FILE", "Write the OpenCL C source of the kernels that ran"},
           {"kernel-shape", "cpu|gpu", "Compile and copy as for this kind of device, whichever runs the job"},
           {"split-records", "N", "Records per split; no result depends on it"}}};
}

std::vector<Flag> dialect_flags() {
  return {{"header", "", "The first row names the columns"},
          {"no-header", "", "The first row is data"},
          {"decimal", "point|comma", "The decimal mark (default: told from the content)"}};
}

FlagGroup table_flags() {
  FlagGroup group{
      "Table",
      {{"format", "NAME", "csv, tsv, semicolon, space, npy or libsvm (default: told from the content)"},
       {"columns", "LIST", "Names, numbers from 1 or ranges, such as 1-4,weight (default: all numeric ones)"}}};
  std::ranges::copy(dialect_flags(), std::back_inserter(group.flags));
  return group;
}

std::vector<std::string> input_paths(const Flags& flags) {
  if (flags.operands().empty()) throw UsageError("name an input: files, a folder of parts, or - for standard input");
  return flags.operands();
}

std::int64_t top_count(const Flags& flags) {
  constexpr auto unlimited = std::numeric_limits<std::int64_t>::max();
  return flags.has("top") ? flags.integer("top", 0, unlimited) : unlimited;
}

TableInput table_input(const Flags& flags) {
  if (flags.has("header") && flags.has("no-header")) throw UsageError("give --header or --no-header, not both");
  TableInput input{input_paths(flags), flags.text_or_empty("format"), flags.list("columns")};
  if (flags.has("header") || flags.has("no-header")) input.header = flags.has("header");
  if (flags.has("decimal")) input.decimal = flags.text("decimal") == "comma" ? ',' : '.';
  return input;
}

Invocation::Invocation(const Flags& flags, std::vector<std::string> other_inputs)
    : flags_(flags),
      progress_(!flags.has("quiet")),
      options_(engine_options(flags, progress_)),
      engine_(options_),
      inputs_(std::move(other_inputs)) {
  inputs_.insert(inputs_.end(), flags.operands().begin(), flags.operands().end());
  create(flags.has("output") ? flags.text("output") : "-");
  report_file_ = open("report");
  kernel_file_ = open("kernels");
  trace_file_ = open("trace");
  page_file_ = open("profile");
}

OutputFile* Invocation::open(const std::string& flag) {
  return flags_.has(flag) ? &create(flags_.text(flag)) : nullptr;
}

OutputFile& Invocation::create(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (path != "-" && !fs::is_other(path, absent)) {
    for (const std::string& input : inputs_) {
      if (fs::equivalent(path, input, absent)) throw UsageError(path + " is an input; write to another file");
    }
    paths_.push_back(fs::weakly_canonical(fs::absolute(path, absent), absent));
    if (std::ranges::count(paths_, paths_.back()) > 1) throw UsageError(path + " is named for two outputs");
  }
  return files_.emplace_back(path);
}

void Invocation::begin(Phase phase) {
  seconds_[std::exchange(phase_, phase)] += in_phase_.lap();
  progress_.clear();
}

void Invocation::say(const std::string& line) {
  progress_.clear();
  if (!flags_.has("quiet")) fmt::print(stderr, "{}\n", line);
}

void Invocation::say_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) say("note: " + note);
}

void Invocation::cache(Table& table) {
  std::visit([](auto& rows) { rows = rows.cache(); }, table.rows);
  say_notes(table.notes.lines());
}

std::string Invocation::report_text(const JobReport& report, const Statistics& statistics) const {
  namespace json = boost::json;
  json::array devices;
  for (const DeviceUse& use : statistics.devices) {
    devices.push_back({{"id", use.device.id},
                       {"kind", use.device.kind},
                       {"name", use.device.name},
                       {"records", use.records},
                       {"build_seconds", use.build_seconds},
                       {"transfer_seconds", use.transfer_seconds}});
  }
  json::object result;
  for (const auto& [name, value] : report.result) {
    result[name] = std::visit([](const auto& held) { return json::value_from(held); }, value);
  }
  const json::object seconds{{"total", total_.seconds()},
                             {"read", seconds_.at(Phase::Read)},
                             {"compute", seconds_.at(Phase::Compute)},
                             {"write", seconds_.at(Phase::Write)}};
  const json::object convergence{{"measure", report.convergence.measure},
                                 {"values", json::value_from(report.convergence.values)}};
  return json::serialize(json::object{{"seconds", seconds},
                                      {"iterations", report.iteration_seconds.size()},
                                      {"iteration_seconds", json::value_from(report.iteration_seconds)},
                                      {"convergence", convergence},
                                      {"spilled_bytes", statistics.spilled_bytes},
                                      {"threads", engine_.threads()},
                                      {"devices", devices},
                                      {"notices", json::value_from(statistics.notices)},
                                      {"result", result}}) +
         '\n';
}

std::string Invocation::page_text(const Profile& profile, const JobReport& report) {
  PageOptions page{.title = fmt::to_string(fmt::join(flags_.operands(), " ")), .convergence = report.convergence};
  for (const DeviceInfo& device : profile.devices) {
    auto used_it = [&](const Profile::Job& job) { return job.work && job.uses.contains(device.id); };
    if (std::ranges::none_of(profile.jobs, used_it)) continue;
    try {
      page.ceilings[device.id] = measure_ceilings(device, options_);
    } catch (const DeviceError& error) {
      // The job may have outlived the device, and its result must not be lost for a chart.
      say(fmt::format("note: the profile has no rooflines for {}: {}", device.id, error.what()));
    }
  }
  return profile_page(profile, page);
}

void Invocation::finish(const JobReport& report) {
  begin(Phase::Write);
  Statistics statistics = engine_.statistics();
  std::erase_if(statistics.devices, [](const DeviceUse& use) { return use.records == 0; });
  if (kernel_file_ != nullptr) kernel_file_->write(fmt::to_string(fmt::join(engine_.kernels(), "\n\n")));
  if (report_file_ != nullptr) report_file_->write(report_text(report, statistics));
  const Profile profile = engine_.profile();
  if (trace_file_ != nullptr) trace_file_->write(perfetto_trace(profile));
  if (page_file_ != nullptr) page_file_->write(page_text(profile, report));
  for (OutputFile& file : files_) file.commit();

  if (flags_.has("explain")) fmt::print(stderr, "{}", explain(profile));
  say_notes(statistics.notices);
  if (statistics.spilled_bytes > 0)
    say(fmt::format("spilled {:.1f} MB", static_cast<double>(statistics.spilled_bytes) / 1e6));
  std::vector<std::string> ids;
  for (const DeviceUse& use : statistics.devices) ids.push_back(use.device.id);
  say(fmt::format("{:.3f} s ({:.3f} reading, {:.3f} computing) on {}", total_.seconds(), seconds_[Phase::Read],
                  seconds_[Phase::Compute], ids.empty() ? "host" : fmt::to_string(fmt::join(ids, ", "))));
}

}  // namespace yoke::cli
