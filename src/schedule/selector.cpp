// Each device is predicted to be free at some time and to work at some rate from then on. That gives the time at which
// all would end together, and so each one's share of the records. A device takes at most half of its share at a time,
// so parts shrink towards the end, when a wrong prediction would cost most, and never so much that its failure would
// lose more than a few percent of the job.

#include "schedule/selector.hpp"

#include <cmath>
#include <limits>

#include "base/arithmetic.hpp"

namespace yoke {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
/// A cost too small to be told from none.
constexpr double least_seconds = 1e-13;
constexpr double brief_seconds = 0.001;

double real(std::int64_t count) { return static_cast<double>(count); }

/// When devices would end `records` together.
template <class Bid>
double common_end(std::vector<Bid> bids, double records) {
  std::ranges::sort(bids, {}, &Bid::ready);
  double end = never;
  double rate = 0;
  for (const Bid& bid : bids) {
    if (bid.ready >= end) break;
    rate += 1 / bid.per_record;
    records += bid.ready / bid.per_record;
    end = records / rate;
  }
  return end;
}

}  // namespace

std::size_t Selector::hire(const Candidate& candidate) {
  devices_.push_back({candidate});
  return devices_.size() - 1;
}

void Selector::offer(std::size_t split, std::int64_t records, std::int64_t block_records) {
  queue_.insert({{split, 0}, {records, block_records, records}});
  waiting_ += records;
}

std::vector<std::size_t> Selector::participants() const {
  std::vector<std::size_t> all;
  std::optional<std::size_t> on_cores;
  auto rank = [&](std::size_t device) {
    const Device& one = devices_[device];
    return std::pair(!one.on_trial, one.cost.per_record(!one.has_own_memory) * (one.running.empty() ? 1.05 : 1));
  };
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    if (!devices_[device].is_hired) continue;
    if (!devices_[device].shares_cores) {
      all.push_back(device);
    } else if (!on_cores || rank(device) < rank(*on_cores)) {
      on_cores = device;
    }
  }
  if (on_cores) all.push_back(*on_cores);
  return all;
}

/// The cores that a new part on them may use beside the threads that load and feed other devices; -1 for all.
int Selector::free_cores(std::size_t device) const {
  const Device& own = devices_[device];
  double feeding = expects_help_ ? 1 : 0;
  for (const Device& other : devices_) {
    if (other.has_own_memory && !other.shares_cores && !other.running.empty()) feeding += other.cost.feeding.mean;
  }
  const auto aside = static_cast<int>(std::lround(feeding));
  if (aside == 0 || (device != host && !own.shares_cores)) return -1;
  int cores = std::max(own.width - aside, 1);
  for (const Running& run : own.running) cores -= run.part.cores > 0 ? run.part.cores : own.width;
  return std::max(cores, 0);
}

bool Selector::has_room(std::size_t device) const {
  const Device& own = devices_[device];
  const auto cores_taken = [&](const Device& other) {
    return &other != &own && other.shares_cores && !other.running.empty();
  };
  if (own.shares_cores && std::ranges::any_of(devices_, cores_taken)) return false;
  if (own.running.empty()) return true;
  if (std::ssize(own.running) >= own.slots || (own.on_trial && device != host) || free_cores(device) == 0) return false;

  // A second part hides the gap between two; a third lets upload, kernel and download overlap.
  std::int64_t blocks = 0;
  for (const Running& run : own.running) blocks += divide_up(run.part.count, run.origin.block_records);
  const bool sends_much = !own.running.back().is_held && own.cost.sent.mean > 1.25 * own.cost.held.mean;
  return blocks <= own.width || own.running.size() < (sends_much ? 3 : 2);
}

/// How long a part adds to the device's work, without any load. The host shares its cores among parts, but a kernel
/// takes as long for one block as for a block on each of its units.
double Selector::service(std::size_t device, const Waiting& origin, std::int64_t count, bool is_held) const {
  const Device& own = devices_[device];
  if (device != host) count = std::max(count, std::min(own.width * origin.block_records, origin.split_records));
  return own.cost.fixed + real(count) * std::max(own.cost.per_record(is_held), least_seconds);
}

double Selector::backlog(std::size_t device) const {
  double seconds = 0;
  for (const Running& run : devices_[device].running)
    seconds += service(device, run.origin, run.part.count, run.is_held);
  return seconds;
}

std::optional<Selector::Bid> Selector::bid(std::size_t device, const std::vector<std::size_t>& all, double now,
                                           const Outlook& outlook) {
  const Device& own = devices_[device];
  auto holds = [&](std::size_t holder, std::size_t split) {
    return devices_[holder].has_own_memory && holds_(holder, split);
  };
  // Its own splits first, then those that no one holds, and then another's last.
  auto choice = queue_.end();
  int best = 0;
  for (auto one = queue_.begin(); one != queue_.end(); ++one) {
    if (one->second.is_for_host || (one->second.recalled_from == device && all.size() > 1)) continue;
    const std::size_t split = one->first.first;
    const bool is_anothers = std::ranges::any_of(all, [&](std::size_t other) { return holds(other, split); });
    const int liking = !is_anothers ? 2 : holds(device, split) ? 3 : 1;
    if (liking > best || (best == 1 && outlook.records == 0)) choice = one;
    best = std::max(best, liking);
    if (best == (own.has_own_memory ? 3 : 2)) break;
  }
  if (choice == queue_.end()) return {};

  const bool is_held = best == 3 || !own.has_own_memory;
  double load = own.load();
  double free = now;
  if (own.running.empty()) {
    // What slowed it may have passed, and only more work can show that.
    if (load > 1) load = 1 + (load - 1) / (1 + 4 * (now - own.last_end) / own.taken);
  } else {
    load = std::max(load, (now - own.busy_since()) / backlog(device));
    free = own.busy_since() + load * backlog(device);
  }
  const Waiting& origin = choice->second;
  const double per_record = load * std::max(own.cost.per_record(is_held), least_seconds);
  const std::int64_t block = std::min(origin.block_records, origin.count);
  double block_end = free + load * service(device, origin, block, is_held);
  if (device == host) block_end = std::max(block_end, now + real(block * own.width) * per_record);
  return Bid{device, choice, is_held, free + own.cost.fixed, per_record, block_end};
}

/// First as little as keeps the device busy, and then what it maps in a sixteenth of the time that is left.
std::int64_t Selector::trial_count(const Bid& own, const Outlook& outlook) const {
  const Device& device = devices_[own.device];
  double fastest = own.per_record;
  for (const Device& other : devices_) {
    if (other.is_hired && other.cost.is_measured()) fastest = std::min(fastest, other.cost.held.mean);
  }
  const double count = device.trial_parts == 0 ? 0 : real(waiting_ + outlook.records) / 16 * fastest / own.per_record;
  return std::max(device.width * own.choice->second.block_records, static_cast<std::int64_t>(count));
}

std::int64_t Selector::fair_count(const Bid& own, const std::vector<Bid>& bids, double now,
                                  const Outlook& outlook) const {
  const Waiting& origin = own.choice->second;
  double soonest = never;
  double fastest = never;
  std::vector<Bid> others;
  for (const Bid& other : bids) {
    if (other.device == own.device) continue;
    others.push_back(other);
    soonest = std::min(soonest, other.block_end);
    fastest = std::min(fastest, other.per_record);
  }
  const double records = real(waiting_ + outlook.records);
  if (own.block_end > std::max(common_end(others, records), soonest)) return 0;

  const double end = common_end(bids, records);
  const double share = (end - own.ready) / own.per_record;
  const double worth_a_part = 50 * devices_[own.device].cost.fixed / own.per_record;
  const double at_risk = (end - first_start_) / 48 / own.per_record;
  double count = std::max(std::min(share / 2, at_risk), std::min(share, worth_a_part));
  if (outlook.records > 0 && own.per_record > fastest) {
    // While its part is not committed, the others can only get so far.
    double rate = 0;
    for (const Bid& bid : bids) rate += 1 / bid.per_record;
    const double slack = real(outlook.window - origin.split_records) / rate;
    if (own.block_end > std::max(now + slack, soonest)) return 0;
    count = std::min(count, (now + slack / 2 - own.ready) / own.per_record);
  }
  return std::max(static_cast<std::int64_t>(std::clamp(count, 0.0, records)), origin.block_records);
}

std::optional<Part> Selector::next(double now, const Outlook& outlook) {
  expects_help_ = outlook.expects_help;
  const auto for_host = std::ranges::find_if(queue_, [](const auto& one) { return one.second.is_for_host; });
  if (for_host != queue_.end()) return start(host, for_host, for_host->second.count, true, now);

  const std::vector<std::size_t> all = participants();
  if (std::ranges::none_of(all, [&](std::size_t device) { return has_room(device); })) return {};
  std::vector<Bid> bids;
  for (const std::size_t device : all) {
    // One that is on trial and at work may turn out to be of no help.
    if (devices_[device].on_trial && !has_room(device)) continue;
    if (const auto made = bid(device, all, now, outlook)) bids.push_back(*made);
  }
  std::ranges::sort(bids, {}, [&](const Bid& one) { return std::pair(!devices_[one.device].on_trial, one.block_end); });
  for (const Bid& own : bids) {
    if (!has_room(own.device)) continue;
    const Device& device = devices_[own.device];
    std::int64_t count = device.on_trial   ? trial_count(own, outlook)
                         : all.size() == 1 ? own.choice->second.count
                                           : fair_count(own, bids, now, outlook);
    if (outlook.expects_help) {
      const auto brief = static_cast<std::int64_t>(brief_seconds / own.per_record);
      count = std::min(count, std::max(brief, device.width * own.choice->second.block_records));
    }
    if (count > 0) return start(own.device, own.choice, count, own.is_held, now);
  }
  return {};
}

Part Selector::start(std::size_t device, Queue::iterator choice, std::int64_t count, bool is_held, double now) {
  auto rest = queue_.extract(choice);
  const Waiting origin = rest.mapped();
  count = count >= origin.count ? origin.count : count / origin.block_records * origin.block_records;
  const std::int64_t cores = std::min<std::int64_t>(free_cores(device), divide_up(count, origin.block_records));
  const Part part{rest.key().first, rest.key().second, count, device,
                  static_cast<int>(std::max<std::int64_t>(cores, 0))};
  devices_[device].running.push_back({part, origin, is_held, now});
  waiting_ -= count;
  first_start_ = std::min(first_start_, now);
  rest.key().second += count;
  rest.mapped().count -= count;
  if (count < origin.count) queue_.insert(std::move(rest));
  return part;
}

double Selector::recall_time(const Part& part, double now) const {
  const Device& own = devices_[part.device];
  const Running& run = *std::ranges::find(own.running, part, &Running::part);
  if (run.origin.is_for_host) return never;

  double elsewhere = never;
  for (const std::size_t other : participants()) {
    const Device& idle = devices_[other];
    if (!idle.running.empty() || (idle.shares_cores && own.shares_cores) || !idle.cost.is_measured()) continue;
    elsewhere = std::min(elsewhere, idle.load() * service(other, run.origin, part.count, !idle.has_own_memory));
  }
  double seconds = own.load() * backlog(part.device);
  if (part.device == host) {
    const std::int64_t block = std::min(run.origin.block_records, part.count);
    seconds = std::max(seconds, real(block * own.width) * own.cost.held.mean);
  }
  const double due = own.busy_since() + seconds;
  if (!own.on_trial && !run.origin.recalled_from && due - now > 2 * elsewhere + own.patience) return now;
  return due + std::max({elsewhere, seconds / 4, own.patience});
}

/// Also gives the seconds that the device has spent on it: those since it started, or since the last part ended.
std::pair<Selector::Running, double> Selector::end(const Part& part, double now) {
  Device& own = devices_[part.device];
  const double seconds = now - own.busy_since();
  const auto found = std::ranges::find(own.running, part, &Running::part);
  const Running run = *found;
  own.running.erase(found);
  own.last_end = now;
  return {run, seconds};
}

void Selector::finished(const Part& part, double now, const Report& report) {
  const auto [done, seconds] = end(part, now);
  Device& own = devices_[part.device];
  const double working = std::max(seconds - report.setup_seconds, seconds / 8);
  own.busy_seconds += report.core_seconds > 0 ? report.core_seconds / own.width : working;
  if (report.is_typical) learn(done, working, report);
}

void Selector::learn(const Running& done, double seconds, const Report& report) {
  const std::size_t device = done.part.device;
  Device& own = devices_[device];
  Cost& cost = own.cost;
  const double expected = service(device, done.origin, done.part.count, done.is_held);
  double records = real(done.part.count);
  double each = report.core_seconds / own.width / records;
  if (report.core_seconds == 0) {
    records = (expected - cost.fixed) / std::max(cost.per_record(done.is_held), least_seconds);
    each = std::max(seconds - cost.fixed, seconds / 4) / records;
  }

  Estimate& estimate = done.is_held ? cost.held : cost.sent;
  if (own.on_trial) {
    // The first part on the host's cores may have found them cold, so there the better of two counts.
    estimate = {own.trial_parts == 0 ? each : std::min(each, estimate.mean), records};
    own.on_trial = ++own.trial_parts < (own.shares_cores && device != host ? 2 : 1);
    own.taken = own.predicted = 0;
  } else {
    own.taken = own.taken / 2 + seconds;
    estimate.add(each, records);
    own.predicted = own.predicted / 2 + service(device, done.origin, done.part.count, done.is_held);
  }
  if (!done.is_held && (cost.held.weight == 0 || cost.held.mean > cost.sent.mean)) {
    cost.held.mean = std::max(cost.sent.mean - report.upload_seconds / records, cost.sent.mean / 10);
  }
  if (seconds > 0) cost.feeding.add(report.feeding_seconds / seconds, seconds);
}

void Selector::put_back(const Running& run) {
  queue_.insert({{run.part.split, run.part.first}, run.origin}).first->second.count = run.part.count;
  waiting_ += run.part.count;
}

void Selector::recalled(const Part& part, double now) {
  auto [run, seconds] = end(part, now);
  Device& own = devices_[part.device];
  // It would have taken longer than it has had, and perhaps for ever.
  const double expected = service(part.device, run.origin, part.count, run.is_held);
  if (own.on_trial) {
    learn(run, 2 * seconds, {});
  } else if (seconds > own.load() * expected) {
    own.taken = 4 * std::max(seconds, own.taken);
    own.predicted = expected;
  }
  run.origin.recalled_from = part.device;
  put_back(run);
}

void Selector::failed(const Part& part, double now) {
  dismiss(part.device);
  put_back(end(part, now).first);
}

void Selector::faulted(const Part& part, double now) {
  Running run = end(part, now).first;
  run.origin.is_for_host = true;
  put_back(run);
}

}  // namespace yoke
