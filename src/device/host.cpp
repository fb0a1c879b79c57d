#include <tbb/parallel_for.h>
#include <unistd.h>

#include <fstream>

#include "device/device.hpp"
#include "yoke/detail/key_table.hpp"

namespace yoke {
namespace {

std::string processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "host processor";
}

}  // namespace

DeviceInfo host_info(int threads) {
  static const std::string name = processor_name();
  return {"host", "host", name, "native threads", threads, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
}

void map_on_host(const Stage& stage, Split& split) {
  std::vector<std::exception_ptr> errors(split.blocks());
  split.emitted.assign(stage.emitted ? split.blocks() : 0, {});
  auto map_block = [&](std::int64_t block) {
    try {
      std::byte* table = split.tables.get() + block * stage.table_bytes();
      const std::int64_t begin = block * split.block_records;
      const std::int64_t end = std::min(begin + split.block_records, split.frame.count);
      // Small tables of neighbouring blocks share cache lines, so each is filled elsewhere.
      alignas(64) std::byte apart[1024];
      const bool is_small = stage.table_bytes() <= std::ssize(apart);
      stage.clear(is_small ? apart : table, 0, stage.keys);
      detail::KeyTable emitted(stage.emitted ? *stage.emitted : stage.slot, detail::keys_indexed_per_block);
      stage.map(split.frame, begin, end, is_small ? apart : table, emitted);
      if (stage.emitted) split.emitted[block] = emitted.rows.release();
      if (is_small) std::copy_n(apart, stage.table_bytes(), table);
    } catch (...) {
      errors[block] = std::current_exception();
    }
  };
  if (split.blocks() == 1) {
    map_block(0);
  } else {
    tbb::parallel_for(std::int64_t{0}, split.blocks(), map_block, tbb::simple_partitioner());
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace yoke
