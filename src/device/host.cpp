#include <tbb/parallel_for.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "device/device.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

std::string processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "host processor";
}

void map_block(const Stage& stage, Split& split, std::int64_t block) {
  std::byte* table = split.tables.get() + block * stage.table_bytes();
  const std::int64_t begin = block * split.block_records;
  const std::int64_t end = std::min(begin + split.block_records, split.frame.count);
  // Small tables of neighbouring blocks share cache lines, so each is filled elsewhere.
  alignas(64) std::byte apart[1024];
  const bool is_small = stage.table_bytes() <= std::ssize(apart);
  stage.clear(is_small ? apart : table, 0, stage.keys);
  RecordBuffer emitted(stage.emitted ? *stage.emitted : stage.slot);
  stage.map(split.frame, begin, end, is_small ? apart : table, emitted);
  if (stage.emitted) split.emitted[block] = emitted.release();
  if (is_small) std::copy_n(apart, stage.table_bytes(), table);
}

}  // namespace

DeviceInfo host_info(int threads) {
  static const std::string name = processor_name();
  return {"host", "host", name, "native threads", threads, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
}

std::optional<double> map_on_host(const Stage& stage, Split& split) {
  std::vector<std::exception_ptr> errors(split.blocks());
  split.emitted.assign(stage.emitted ? split.blocks() : 0, {});
  std::atomic<double> seconds = 0;
  std::atomic<bool> recalled = false;
  auto map_one = [&](std::int64_t block) {
    if (recalled || (split.is_recalled && split.is_recalled())) {
      recalled = true;
      return;
    }
    const Stopwatch watch;
    try {
      map_block(stage, split, block);
    } catch (...) {
      errors[block] = std::current_exception();
    }
    seconds += watch.seconds();
  };

  const std::int64_t tasks = split.compute_units > 0 ? split.compute_units : split.blocks();
  auto run_task = [&](std::int64_t task) {
    for (std::int64_t block = task; block < split.blocks(); block += tasks) map_one(block);
  };
  if (tasks == 1) {
    run_task(0);
  } else {
    tbb::parallel_for(std::int64_t{0}, tasks, run_task, tbb::simple_partitioner());
  }
  if (recalled) return {};
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return seconds;
}

}  // namespace yoke
