#pragma once

// Where templates end: a map with its combiner, as the runtime sees it. User code has no need of this header.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <typeindex>
#include <vector>

#include "yoke/source.hpp"

namespace yoke {

/// One of a kernel's memory arguments. Buffers are numbered: the two tables, two for each port, then shared memory.
struct Buffer {
  enum class Role : std::uint8_t {
    Table,    // the combiner's slots, a row per key
    Records,  // a row per record, read
    Results,  // a row per record, written
    Pool,     // what the views in the buffer before it point to
    Shared,   // a broadcast or a constant table
  };
  static constexpr int table = 0;
  static constexpr int other_table = 1;
  static constexpr int of_port(int port) { return 2 + 2 * port; }

  Role role;
  std::int64_t row_bytes;
};

/// Something with a row for each record: a source to read, or memory to fill.
struct Port {
  Layout layout;
  std::shared_ptr<const Source> source = nullptr;
  std::byte* results = nullptr;
};

/// A run of records in host memory: the rows of each port, from record `first` on.
struct Frame {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<std::byte*> rows = {};
};

struct Stage {
  /// The same for every submission of one functor.
  std::type_index identity = typeid(void);
  /// The first is the dataset that is mapped.
  std::vector<Port> ports = {};

  std::int64_t keys = 0;
  Layout slot = {};

  /// Native code. `map` runs the frame's records [begin, end) into a table; the others act on keys [begin, end).
  std::function<void(const Frame&, std::int64_t begin, std::int64_t end, std::byte* table)> map = {};
  std::function<void(std::byte* table, std::int64_t begin, std::int64_t end)> clear = [](auto...) {};
  std::function<void(std::byte* table, std::byte* other, std::int64_t begin, std::int64_t end)> merge = [](auto...) {};

  /// The same code on traced values, for one record or key. Empty if it can only run on the host.
  std::function<void()> trace_map = {};
  std::function<void()> trace_clear = [] {};
  std::function<void()> trace_merge = [] {};

  /// Called once every record has been mapped.
  std::vector<std::function<void()>> on_success = {};

  std::int64_t size() const { return ports.front().source->size(); }
  std::int64_t table_bytes() const { return keys * slot.bytes; }
};

/// An engine's threads, devices and caches.
class Runtime;

/// Maps every record, and returns the combiner's table.
std::shared_ptr<std::byte> run(Runtime& runtime, const Stage& stage);

std::shared_ptr<const Source> cache_source(Runtime& runtime, const std::shared_ptr<const Source>& source);

}  // namespace yoke
