#pragma once

#include <tbb/task_arena.h>

#include <deque>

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
  /// and there are none until that has ended.
  std::vector<Station*> stations();

  void report(const Progress& progress);

  tbb::task_arena& arena() { return arena_; }
  Budget& budget() { return budget_; }
  Ledger& ledger() { return ledger_; }
  Traces& traces() { return traces_; }
  History& history() { return history_; }

 private:
  void open_named_devices();

  EngineOptions options_;
  FindDevices find_devices_;
  bool uses_host_ = false;
  tbb::task_arena arena_;
  Budget budget_;
  Ledger ledger_;
  Traces traces_{ledger_};
  History history_;
  std::mutex progress_mutex_;

  std::deque<Station> stations_;
  std::once_flag search_started_;
  std::shared_future<void> search_;
};

}  // namespace yoke
