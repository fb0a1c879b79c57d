#pragma once

#include <list>

#include "runtime/plan.hpp"
#include "runtime/recruiter.hpp"

namespace yoke {

/// Gets one job's splits mapped, in parts, by whichever workers the selector chooses. It runs on the threads that
/// bring it splits and parts, so a device is fed again at once however busy the host is. Thread-safe.
class Dispatcher {
 public:
  /// What it needs of the job. It calls none of these under its lock.
  struct Ports {
    /// To run a task in the job's arena.
    std::function<void(std::function<void()>)> spawn;
    /// For a split that has been mapped or holds an error.
    std::function<void(const std::shared_ptr<Split>&)> deliver;
    /// The job must not end while this is held.
    std::function<std::shared_ptr<void>()> hold;
    std::function<bool()> is_stopped;
  };

  /// `job` is its number in the recorder. Throws as Recruiter does.
  Dispatcher(Runtime& runtime, const Stage& stage, int job, Ports ports);

  /// Splits come in order.
  void offer(const std::shared_ptr<Split>& split, const Selector::Outlook& outlook);
  /// Whether a device works beside the host's cores.
  bool is_spread() const { return is_spread_; }

  /// For a job that has succeeded.
  void record();

 private:
  struct Pending {
    std::shared_ptr<Split> split;
    std::int64_t records_left;
    /// What has come of its parts, by their first record.
    std::map<std::int64_t, Split> parts = {};
  };
  struct Running : Errand {
    std::atomic<double> recall_time = std::numeric_limits<double>::infinity();
  };

  void dispatch(std::unique_lock<std::mutex> lock, const std::shared_ptr<Split>& mapped);
  void run(std::list<Running>::iterator errand);
  std::shared_ptr<Split> take_back(Errand& errand);

  Runtime& runtime_;
  const Stage& stage_;
  int job_;
  Ports ports_;
  Stopwatch clock_;
  std::atomic<bool> is_spread_ = false;

  std::mutex mutex_;
  Selector selector_;
  Crew crew_;
  Recruiter recruiter_;
  Selector::Outlook outlook_;
  std::int64_t offered_ = 0;
  std::map<std::size_t, Pending> pending_;
  std::list<Running> running_;
  /// The largest split, if the profile wants it mapped again.
  std::optional<Split> specimen_;
};

}  // namespace yoke
