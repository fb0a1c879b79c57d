#pragma once

#include <deque>

#include "runtime/arenas.hpp"
#include "runtime/foresight.hpp"
#include "runtime/ledger.hpp"
#include "runtime/station.hpp"
#include "runtime/traces.hpp"
#include "schedule/history.hpp"
#include "shuffle/budget.hpp"

namespace yoke {

class Runtime {
 public:
  using FindDevices = std::function<std::vector<std::unique_ptr<Device>>(const EngineOptions&)>;

  explicit Runtime(EngineOptions options, FindDevices find_devices = opencl_devices);

  /// With every default settled.
  const EngineOptions& options() const { return options_; }
  bool automatic() const { return options_.device == "auto"; }
  bool uses_host() const { return uses_host_; }

  /// The devices that the user named. Under "auto", the first call starts to look for all of them in the background,
  /// and unless it may `wait`, there are none until that has ended.
  std::vector<Station*> stations(bool wait);
  bool has_asked_for_drivers() const { return has_asked_; }
  bool has_drivers() const { return has_drivers_; }
  /// Whether "auto" may compile another kernel, with so much work in sight. Yes counts as done.
  bool may_compile(double seconds_ahead);

  void report(const Progress& progress);

  Arenas& arenas() { return arenas_; }
  Recorder& recorder() { return recorder_; }
  Budget& budget() { return budget_; }
  Ledger& ledger() { return ledger_; }
  Traces& traces() { return traces_; }
  History& history() { return history_; }
  Foresight& foresight() { return foresight_; }

 private:
  void open_named_devices();
  std::vector<std::unique_ptr<Device>> load_drivers();

  EngineOptions options_;
  FindDevices find_devices_;
  bool uses_host_ = false;
  Budget budget_;
  Arenas arenas_;
  Recorder recorder_;
  Ledger ledger_;
  Traces traces_{ledger_};
  History history_;
  Foresight foresight_{history_};
  std::mutex progress_mutex_;

  std::deque<Station> stations_;
  std::atomic<int> compilations_ = 0;
  std::atomic<bool> has_asked_ = false;
  std::atomic<bool> has_drivers_ = false;
  std::once_flag search_started_;
  std::shared_future<void> search_;
};

}  // namespace yoke
