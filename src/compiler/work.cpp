#include "compiler/work.hpp"

namespace yoke {

Work count_work(const Trace& /*traced*/, const Stage& stage) {
  Work work;
  for (const Port& port : stage.ports) work.memory_bytes += static_cast<double>(port.layout.bytes);
  work.cache_bytes = work.memory_bytes;
  return work;
}

}  // namespace yoke
