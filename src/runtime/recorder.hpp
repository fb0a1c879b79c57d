#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "yoke/profile.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {

/// An engine's clock, and its profile if one was asked for. Thread-safe.
class Recorder {
 public:
  explicit Recorder(bool is_on) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }
  double now() const { return clock_.seconds(); }

  /// Numbers a job that begins now; -1 if it is not recorded.
  int open_job() {
    const std::lock_guard lock(mutex_);
    if (!is_on_ || profile_.jobs.size() == most_jobs) return -1;
    profile_.jobs.push_back({.begin = now(), .end = now()});
    return static_cast<int>(profile_.jobs.size()) - 1;
  }
  template <class Change>
  void change_job(int job, const Change& change) {
    const std::lock_guard lock(mutex_);
    if (job >= 0) change(profile_.jobs[job]);
  }

  /// A span of the calling thread.
  void add(Profile::Activity activity, const std::string& device, int job, double begin, double end,
           std::int64_t records = 0) {
    if (!is_on_) return;
    const std::lock_guard lock(mutex_);
    const int thread = threads_.try_emplace(std::this_thread::get_id(), threads_.size()).first->second;
    if (profile_.spans.size() < most_spans)
      profile_.spans.push_back({activity, device, job, thread, begin, end, records});
    if (job >= 0 && activity != Profile::Activity::Probe)
      profile_.jobs[job].end = std::max(profile_.jobs[job].end, end);
  }

  Profile profile() const {
    const std::lock_guard lock(mutex_);
    Profile copy = profile_;
    if (copy.spans.size() == most_spans || copy.jobs.size() == most_jobs) {
      copy.notices.emplace_back("the profile is full, and leaves out the end of the run");
    }
    return copy;
  }

 private:
  static constexpr std::size_t most_jobs = 100'000;
  static constexpr std::size_t most_spans = 1'000'000;

  bool is_on_;
  Stopwatch clock_;
  mutable std::mutex mutex_;
  Profile profile_;
  std::map<std::thread::id, int> threads_;
};

/// Records its own lifetime as a span.
class Timed {
 public:
  Timed(Recorder& recorder, Profile::Activity activity, int job, std::string device = "host")
      : recorder_(recorder), activity_(activity), job_(job), device_(std::move(device)), begin_(recorder.now()) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { recorder_.add(activity_, device_, job_, begin_, recorder_.now()); }

  double seconds() const { return recorder_.now() - begin_; }

 private:
  Recorder& recorder_;
  Profile::Activity activity_;
  int job_;
  std::string device_;
  double begin_;
};

}  // namespace yoke
