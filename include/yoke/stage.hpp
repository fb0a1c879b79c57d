#pragma once

// Where templates end: a map with its combiner, as the runtime sees it. User code has no need of this header.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

#include "yoke/source.hpp"

namespace yoke {
namespace detail {

class KeyTable;

}  // namespace detail

/// One of a kernel's memory arguments. Buffers are numbered: two for the output, two for each port, then shared memory.
struct Buffer {
  enum class Role : std::uint8_t {
    Table,    // the combiner's slots, a row per key; or the Region of a stage that emits records
    Emitted,  // the rows and pools of all regions, by host address
    Records,  // a row per record, read
    Results,  // a row per record, written
    Pool,     // what the views in the buffer before it point to, by host address
    Shared,   // a broadcast or a constant table
    Scratch,  // added by the compiler
  };
  static constexpr int table = 0;
  static constexpr int other_table = 1;
  /// A stage that emits records merges no tables.
  static constexpr int emitted = other_table;
  static constexpr int of_port(int port) { return 2 + 2 * port; }

  Role role;
  std::int64_t row_bytes;
  /// In the GPU shape: the width of the members in which its rows are interleaved, if they are; and whether it lies in
  /// a work-group's local memory.
  int grain = 0;
  bool is_local = false;

  bool is_by_address() const { return role == Role::Pool || role == Role::Emitted; }
};

/// Something with a row for each record. With none of its pointers set, the rows are the job's result.
struct Port {
  Layout layout;
  /// To read.
  std::shared_ptr<const Source> source = nullptr;
  /// To fill.
  std::byte* results = nullptr;
  /// To add the rows to, which are 64-bit integers, if the job succeeds.
  std::int64_t* total = nullptr;

  bool is_result() const { return !source && results == nullptr && total == nullptr; }
};

/// A run of records in host memory: the rows of each port, from record `first` on.
struct Frame {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<std::byte*> rows = {};
  /// Records::pool of the first port.
  std::span<const std::byte> pool = {};
};

/// Native code for emitted rows that each hold a key and a combiner's slot.
struct Keyed {
  Layout result;
  std::function<void(const Records& rows, std::uint64_t* hashes)> hash = {};
  std::function<void(const Records& rows, detail::KeyTable& table)> merge = {};
  /// Adds the results of the table's rows in the given order.
  std::function<void(const detail::KeyTable& table, std::span<const std::uint32_t> order, RecordBuffer& results)>
      finish = {};
};

struct Stage {
  /// The same for every submission of one functor.
  std::type_index identity = typeid(void);
  /// The first is the dataset that is mapped.
  std::vector<Port> ports = {};

  /// The number of dense keys, and the combiner's slot for each.
  std::int64_t keys = 0;
  Layout slot = {};
  /// Set if the stage emits records, and not into a table.
  std::optional<Layout> emitted = {};
  std::optional<Keyed> keyed = {};

  /// Native code. `map` runs the frame's records [begin, end); the others act on keys [begin, end).
  std::function<void(const Frame&, std::int64_t begin, std::int64_t end, std::byte* table, RecordBuffer& emitted)> map =
      {};
  std::function<void(std::byte* table, std::int64_t begin, std::int64_t end)> clear = [](auto...) {};
  std::function<void(std::byte* table, std::byte* other, std::int64_t begin, std::int64_t end)> merge = [](auto...) {};

  /// The same code on traced values, for one record or key. Empty if it can only run on the host.
  std::function<void()> trace_map = {};
  std::function<void()> trace_clear = [] {};
  std::function<void()> trace_merge = [] {};
  /// For a keyed stage, this and `trace_merge` act on emitted rows, as KeyedEmits says.
  std::function<void()> trace_hash = [] {};

  /// Called once every record has been mapped.
  std::vector<std::function<void()>> on_success = {};

  const Source& source() const { return *ports.front().source; }
  std::int64_t table_bytes() const { return keys * slot.bytes; }
  /// Whether each emitted row starts with a dense key, and only the rows of one key need keep their order.
  bool emits_indexed() const { return emitted && keys > 0; }
};

/// An engine's threads, devices, caches and memory budget.
class Runtime;

using SourcePointer = std::shared_ptr<const Source>;

// Each of these maps every record.

/// Returns the combiner's table.
std::shared_ptr<std::byte> run_to_table(Runtime& runtime, const Stage& stage);
/// Returns what the stage emitted, or else the rows of its result port.
SourcePointer run_to_source(Runtime& runtime, const Stage& stage);
/// Returns a record for each key of a keyed stage, in the order of the keys' hashes.
SourcePointer run_by_key(Runtime& runtime, const Stage& stage);
/// For a stage that emits an int key with a value at `value_at`: returns a Row of values for each dense key.
SourcePointer run_to_groups(Runtime& runtime, const Stage& stage, const Layout& rows, std::int64_t value_at);

/// Calls `prepare` in parallel with runs of records, and then what it returns, one at a time and in order.
using Prepare = std::function<std::function<void()>(const Records&)>;
void scan(Runtime& runtime, const SourcePointer& source, const Prepare& prepare);

SourcePointer cache_source(Runtime& runtime, const SourcePointer& source);
SourcePointer drain_source(SourcePointer source);
SourcePointer slice_source(const SourcePointer& source, std::int64_t first, std::int64_t count);

SourcePointer gather_source(const SourcePointer& source, const SourcePointer& indices);

/// Appends the bytes of each record's sort key, and notes where they end.
using EncodeKey = std::function<void(const Records& records, GrowingBytes& bytes, std::int64_t* ends)>;
/// The first `limit` records in a stable order.
SourcePointer sort_source(Runtime& runtime, const SourcePointer& source, const EncodeKey& encode, std::int64_t limit);
/// Scans them instead of storing them. No run is empty, and each owns its memory.
void scan_sorted(Runtime& runtime, const SourcePointer& source, const EncodeKey& encode, std::int64_t limit,
                 const Prepare& prepare);

}  // namespace yoke
