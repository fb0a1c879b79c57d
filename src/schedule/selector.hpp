#pragma once

// Which device maps which records of one job. It reads no clock and knows no device, so it runs as well on simulated
// ones.

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "schedule/cost.hpp"

namespace yoke {

/// A device, as the selector sees it.
struct Candidate {
  /// Of those that share the host's cores, only one works at a time.
  bool shares_cores = false;
  /// Whether records must be sent to it.
  bool has_own_memory = false;
  /// The most parts that it may have at once.
  int slots = 3;
  /// How many blocks keep it busy.
  int width = 1;
  Cost cost = {};
  /// It gets a little work whatever its cost, which is then measured anew.
  bool on_trial = false;
  /// No part is recalled for being less late than this.
  double patience = 0.002;
};

/// Whole blocks of one split, given to one device.
struct Part {
  std::size_t split = 0;
  /// Records, counted within the split.
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::size_t device = 0;
  /// How many of the host's cores it may use; 0 for all.
  int cores = 0;

  bool operator==(const Part&) const = default;
};

class Selector {
 public:
  /// The first device to be hired is the host, which never fails.
  static constexpr std::size_t host = 0;
  using Holds = std::function<bool(std::size_t device, std::size_t split)>;

  /// What is known of the splits that have not been offered yet.
  struct Outlook {
    std::int64_t records = 0;
    /// Splits are committed in order, and no more than this many records are in memory from the oldest on.
    std::int64_t window = 0;
    /// Another device may join at any moment, so none should commit itself for long.
    bool expects_help = false;
  };

  /// What a device tells of a part that it has mapped.
  struct Report {
    /// From the host: the seconds of all threads together.
    double core_seconds = 0;
    double upload_seconds = 0;
    double feeding_seconds = 0;
    /// Spent on something that the job needs only once.
    double setup_seconds = 0;
    /// False if its time says nothing of later parts.
    bool is_typical = true;
  };

  explicit Selector(Holds holds) : holds_(std::move(holds)) {}

  std::size_t hire(const Candidate& candidate);
  /// It gets no more work; the host still gets parts in which a record faulted.
  void dismiss(std::size_t device) { devices_[device].is_hired = false; }
  void reinstate(std::size_t device) { devices_[device].is_hired = true; }
  Candidate& operator[](std::size_t device) { return devices_[device]; }
  const Candidate& operator[](std::size_t device) const { return devices_[device]; }

  void offer(std::size_t split, std::int64_t records, std::int64_t block_records);
  /// The records that have been offered and have not started.
  std::int64_t waiting() const { return waiting_; }

  /// The devices that may get work now.
  std::vector<std::size_t> participants() const;
  bool has_started(std::size_t device) const { return devices_[device].last_end > 0; }
  /// How long all of the device would have taken for the parts that it has mapped.
  double busy_seconds(std::size_t device) const { return devices_[device].busy_seconds; }

  /// Starts a part, if any device should have one now.
  std::optional<Part> next(double now, const Outlook& outlook);
  /// Once `next` has nothing: when a running part should be taken from its device, to run again on an idle one.
  double recall_time(const Part& part, double now) const;

  void finished(const Part& part, double now, const Report& report);
  /// These put the part back. A device that has failed is dismissed; a part in which a record faulted is for the host.
  void recalled(const Part& part, double now);
  void failed(const Part& part, double now);
  void faulted(const Part& part, double now);

 private:
  struct Waiting {
    std::int64_t count;
    std::int64_t block_records;
    std::int64_t split_records;
    std::optional<std::size_t> recalled_from = {};
    bool is_for_host = false;
  };
  /// By split and first record.
  using Queue = std::map<std::pair<std::size_t, std::int64_t>, Waiting>;

  struct Running {
    Part part;
    Waiting origin;
    bool is_held;
    double start;
  };

  struct Device : Candidate {
    bool is_hired = true;
    int trial_parts = 0;
    /// Oldest first.
    std::deque<Running> running = {};
    double last_end = 0;
    double busy_seconds = 0;
    /// The latest parts' times, and what its cost predicted for them. Other work on the device shows in their ratio.
    double taken = 0;
    double predicted = 0;

    double load() const { return predicted > 0 ? taken / predicted : 1; }
    double busy_since() const { return std::max(running.front().start, last_end); }
  };

  /// A device's prospects with the records that it would take next.
  struct Bid {
    std::size_t device;
    Queue::iterator choice;
    bool is_held;
    /// When it could begin on them, and the seconds that each would take.
    double ready;
    double per_record;
    double block_end;
  };

  bool has_room(std::size_t device) const;
  int free_cores(std::size_t device) const;
  double service(std::size_t device, const Waiting& origin, std::int64_t count, bool is_held) const;
  double backlog(std::size_t device) const;
  std::optional<Bid> bid(std::size_t device, const std::vector<std::size_t>& all, double now, const Outlook& outlook);
  std::int64_t fair_count(const Bid& own, const std::vector<Bid>& bids, double now, const Outlook& outlook) const;
  std::int64_t trial_count(const Bid& own, const Outlook& outlook) const;
  Part start(std::size_t device, Queue::iterator choice, std::int64_t count, bool is_held, double now);
  std::pair<Running, double> end(const Part& part, double now);
  void learn(const Running& done, double seconds, const Report& report);
  void put_back(const Running& run);

  Holds holds_;
  std::vector<Device> devices_;
  Queue queue_;
  std::int64_t waiting_ = 0;
  bool expects_help_ = false;
  double first_start_ = std::numeric_limits<double>::infinity();
};

}  // namespace yoke
