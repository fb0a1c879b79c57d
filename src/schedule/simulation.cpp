#include "schedule/simulation.hpp"

#include <cmath>
#include <list>
#include <numeric>
#include <utility>

#include "yoke/error.hpp"

namespace yoke {
namespace {

constexpr double endless = SimulatedDevice::never;

/// The most records that the device can have mapped by `time`.
double records_by(const SimulatedDevice& device, double time) {
  time = std::min(time, device.dies_at);
  const double early = std::min(time, device.changes_at);
  auto limited = [&](double rate) { return device.link_rate > 0 ? std::min(rate, device.link_rate) : rate; };
  return early * limited(device.rate) + (time - early) * limited(device.later_rate);
}

/// The least time at which a growing function reaches `records`.
double time_for(double records, const std::function<double(double)>& done_by) {
  double low = 0;
  double high = 1e12;
  for (int step = 0; step < 100; ++step) (done_by((low + high) / 2) >= records ? high : low) = (low + high) / 2;
  return high;
}

double kernel_end(const SimulatedDevice& device, double start, double records) {
  start += device.launch_seconds;
  const double early = std::max(device.changes_at - start, 0.0) * device.rate;
  if (records <= early) return start + records / device.rate;
  return device.later_rate > 0 ? std::max(start, device.changes_at) + (records - early) / device.later_rate : endless;
}

class Simulation {
 public:
  Simulation(std::vector<SimulatedDevice>& devices, const SimulatedJob& job)
      : devices_(devices),
        job_(job),
        split_records_(job.split_blocks * job.block_records),
        selector_([&](std::size_t device, std::size_t split) { return devices[device].held.contains(split); }),
        left_(job.splits, split_records_) {
    for (SimulatedDevice& device : devices) {
      device.candidate.has_own_memory = device.link_rate > 0;
      device.candidate.cost.fixed = device.launch_seconds;
      selector_.hire(device.candidate);
    }
  }

  std::vector<SimulatedPart> run() {
    for (std::int64_t offered = 0, committed = 0; committed < job_.splits;) {
      for (; offered < std::min(job_.splits, committed + job_.window); ++offered) {
        selector_.offer(offered, split_records_, job_.block_records);
      }
      const Selector::Outlook outlook{(job_.splits - offered) * split_records_, job_.window * split_records_};
      while (const auto part = selector_.next(now_, outlook)) start(*part);
      end_next();
      while (committed < job_.splits && left_[committed] == 0) ++committed;
    }
    for (std::size_t i = 0; i < devices_.size(); ++i) devices_[i].candidate = selector_[i];
    return ended_;
  }

 private:
  struct Run {
    Part part;
    double start;
    double uploaded;
    double upload_seconds;
    double end;
  };

  /// A kernel that was recalled still runs to its end.
  void start(const Part& part) {
    const SimulatedDevice& device = devices_[part.device];
    const auto records = static_cast<double>(part.count);
    const double upload = device.link_rate > 0 && !device.held.contains(part.split) ? records / device.link_rate : 0;
    link_free_[part.device] = std::max(link_free_[part.device], now_) + upload;
    double& free = kernel_free_[part.device];
    free = kernel_end(device, std::max(free, link_free_[part.device]), records);
    running_.push_back({part, now_, link_free_[part.device], upload, free});
  }

  void end_next() {
    auto end_of = [&](const Run& run) {
      const double stop = std::min(devices_[run.part.device].dies_at, selector_.recall_time(run.part, now_));
      return std::max(now_, std::min(run.end, stop));
    };
    const auto first = std::ranges::min_element(running_, {}, end_of);
    if (first == running_.end() || end_of(*first) == endless) throw Error("the simulated job would never end");
    now_ = end_of(*first);
    const Run run = *first;
    running_.erase(first);
    SimulatedDevice& device = devices_[run.part.device];
    const double busy = std::min(now_ - run.start, now_ - std::exchange(last_end_[run.part.device], now_));
    if (now_ >= run.end) {
      left_[run.part.split] -= run.part.count;
      if (run.part.count == split_records_) device.held.insert(run.part.split);
      selector_.finished(run.part, now_, {0, run.upload_seconds, device.feeding * busy});
    } else if (now_ >= device.dies_at) {
      selector_.failed(run.part, now_);
    } else {
      selector_.recalled(run.part, now_);
      if (run.part.device == Selector::host) kernel_free_[Selector::host] = now_;
    }
    ended_.push_back({run.part, run.start, now_, now_ >= run.end});
  }

  std::vector<SimulatedDevice>& devices_;
  SimulatedJob job_;
  std::int64_t split_records_;
  Selector selector_;
  std::vector<std::int64_t> left_;
  double now_ = 0;
  std::map<std::size_t, double> link_free_;
  std::map<std::size_t, double> kernel_free_;
  std::map<std::size_t, double> last_end_;
  std::list<Run> running_;
  std::vector<SimulatedPart> ended_;
};

}  // namespace

std::vector<SimulatedPart> simulate(std::vector<SimulatedDevice>& devices, const SimulatedJob& job) {
  return Simulation(devices, job).run();
}

double ideal_seconds(const std::vector<SimulatedDevice>& devices, const SimulatedJob& job) {
  return time_for(job.records(), [&](double time) {
    double records = 0;
    for (const SimulatedDevice& device : devices) records += records_by(device, time);
    return records;
  });
}

double dealt_seconds(const std::vector<SimulatedDevice>& devices, const SimulatedJob& job,
                     const std::vector<double>& shares) {
  const double all = std::reduce(shares.begin(), shares.end());
  double seconds = 0;
  double passed_on = 0;
  for (std::size_t i = devices.size(); i-- > 0;) {
    const double dealt = job.records() * shares[i] / all + (i == Selector::host ? passed_on : 0);
    const double records = std::min(dealt, records_by(devices[i], 1e12));
    passed_on += dealt - records;
    seconds = std::max(seconds, time_for(records, [&](double time) { return records_by(devices[i], time); }));
  }
  return seconds;
}

}  // namespace yoke
