// The trace-event format: each device is a process, and each of its threads a track of complete events.

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <cmath>

#include "profile/names.hpp"
#include "profile/stages.hpp"

namespace yoke {
namespace {

namespace json = boost::json;
using namespace profile;

/// Both ends of a span are rounded alike, so spans that nest still do.
std::int64_t microseconds(double seconds) { return std::llround(seconds * 1e6); }

class TraceWriter {
 public:
  explicit TraceWriter(const Profile& profile) : profile_(profile), names_(profile.jobs.size()) {
    for (const StageSummary& stage : summarise(profile)) {
      for (const int job : stage.jobs) names_[job] = stage.name;
    }
  }

  std::string write() {
    label("process_name", jobs_process, 0, "jobs");
    for (int job = 0; job < std::ssize(profile_.jobs); ++job) add_job(job);
    // Of two spans that begin together, a viewer takes the first to hold the second.
    std::vector<Profile::Span> spans = profile_.spans;
    std::ranges::stable_sort(spans, {},
                             [](const auto& span) { return std::pair(microseconds(span.begin), -span.end); });
    for (const Profile::Span& span : spans) add_span(span);
    return R"({"displayTimeUnit":"ms","traceEvents":[)" + events_ + "\n]}\n";
  }

 private:
  static constexpr int jobs_process = 1;

  void add(const json::object& event) { events_ += (events_.empty() ? "\n" : ",\n") + json::serialize(event); }

  void label(std::string_view what, int process, int thread, const std::string& name) {
    add({{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", thread}, {"args", json::object{{"name", name}}}});
  }

  /// Jobs may overlap without nesting, which only asynchronous events can show.
  void add_job(int index) {
    const Profile::Job& job = profile_.jobs[index];
    json::object event{{"name", names_[index]}, {"cat", "job"}, {"id", index}, {"pid", jobs_process}};
    event["ph"] = "b";
    event["ts"] = microseconds(job.begin);
    event["args"] = {{"records", job.records}, {"reasons", json::value_from(job.reasons)}};
    add(event);
    event["ph"] = "e";
    event["ts"] = microseconds(job.end);
    event.erase("args");
    add(event);
  }

  void add_span(const Profile::Span& span) {
    const auto [process, new_process] = processes_.emplace(span.device, last_id_ + 1);
    if (new_process) {
      const auto info = std::ranges::find(profile_.devices, span.device, &DeviceInfo::id);
      label("process_name", ++last_id_, 0, span.device + (info == profile_.devices.end() ? "" : ": " + info->name));
    }
    const auto [thread, new_thread] = threads_.emplace(std::pair(span.device, span.thread), last_id_ + 1);
    if (new_thread) label("thread_name", process->second, ++last_id_, "thread " + std::to_string(span.thread));

    const std::string activity(name_of(span.activity));
    add({{"ph", "X"},
         {"name", span.job < 0 ? activity : activity + ' ' + names_[span.job]},
         {"cat", activity},
         {"pid", process->second},
         {"tid", thread->second},
         {"ts", microseconds(span.begin)},
         {"dur", microseconds(span.end) - microseconds(span.begin)},
         {"args", json::object{{"records", span.records}}}});
  }

  const Profile& profile_;
  std::vector<std::string> names_;
  std::string events_;
  // As in an operating system, no two processes or threads have one id.
  int last_id_ = jobs_process;
  std::map<std::string, int> processes_;
  std::map<std::pair<std::string, int>, int> threads_;
};

}  // namespace

std::string perfetto_trace(const Profile& profile) { return TraceWriter(profile).write(); }

}  // namespace yoke
