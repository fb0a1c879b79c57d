#pragma once

// What every job of the command shares: its flags, engine, outputs, summary and report.

#include <deque>
#include <map>
#include <variant>

#include "cli/flags.hpp"
#include "cli/progress_bar.hpp"
#include "yoke/engine.hpp"
#include "yoke/io/output.hpp"

namespace yoke::cli {

/// What --kernel-shape does; `shape` is "cpu" or "gpu".
void force_shape(EngineOptions& options, const std::string& shape);

FlagGroup job_flags();
FlagGroup table_flags();
/// Those of `table_flags` that say how delimited text is written.
std::vector<Flag> dialect_flags();

std::vector<std::string> input_paths(const Flags& flags);
TableInput table_input(const Flags& flags);
/// The value of --top, or no limit.
std::int64_t top_count(const Flags& flags);

/// What a job adds to --report and --profile.
struct JobReport {
  using Value = std::variant<bool, std::int64_t, double, std::vector<std::int64_t>>;

  std::vector<double> iteration_seconds = {};
  std::map<std::string, Value> result = {};
  Convergence convergence = {};
};

/// One run of a job. Its outputs appear together, in `finish`, or not at all.
class Invocation {
 public:
  enum class Phase : std::uint8_t { Read, Compute, Write };

  /// `flags` must hold `job_flags()`. No output may replace one of its operands, or of `other_inputs`.
  explicit Invocation(const Flags& flags, std::vector<std::string> other_inputs = {});

  const Engine& engine() const { return engine_; }
  ProgressBar& progress() { return progress_; }

  /// The file of -o, or standard output.
  OutputFile& output() { return files_.front(); }
  /// The file that a flag names, or null. Open it before the job, so that a bad path fails at once.
  OutputFile* open(const std::string& flag);

  /// Ends the phase before it.
  void begin(Phase phase);
  /// A line of the summary.
  void say(const std::string& line);
  void say_notes(const std::vector<std::string>& notes);
  /// Reads and stores the rows of `table`, and says its notes.
  void cache(Table& table);

  void finish(const JobReport& report);

 private:
  OutputFile& create(const std::string& path);
  std::string report_text(const JobReport& report, const Statistics& statistics) const;
  std::string page_text(const Profile& profile, const JobReport& report);

  const Flags& flags_;
  Stopwatch total_;
  Stopwatch in_phase_;
  Phase phase_ = Phase::Read;
  std::map<Phase, double> seconds_{{Phase::Read, 0}, {Phase::Compute, 0}, {Phase::Write, 0}};
  ProgressBar progress_;
  EngineOptions options_;
  Engine engine_;
  std::vector<std::string> inputs_;
  std::vector<std::string> paths_;
  std::deque<OutputFile> files_;
  OutputFile* report_file_;
  OutputFile* kernel_file_;
  OutputFile* trace_file_;
  OutputFile* page_file_;
};

}  // namespace yoke::cli
