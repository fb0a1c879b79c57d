#include "yoke/collector.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <numeric>

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "shuffle/spill.hpp"

namespace yoke {
namespace {

constexpr std::int64_t spill_step = 1 << 20;
/// Threads that touch one huge page together would each clear it.
constexpr std::int64_t copied_per_thread = 4 << 20;
constexpr std::int64_t copied_per_task = 256 << 10;

}  // namespace

struct Collector::State {
  Budget& budget;
  Layout layout;
  std::shared_ptr<Hold> hold = budget.hold();

  std::shared_ptr<SpillFile> file = nullptr;
  std::vector<SpillFile::Extent> extents = {};
  std::int64_t spilled = 0;
  /// Without padding, so that it is the same in memory and on disk.
  std::int64_t pool_bytes = 0;
  /// Roughly what the adopted records keep alive.
  std::int64_t adopted_bytes = 0;
};

Collector::Collector(Budget& budget, Layout layout)
    : state_(new State{budget, std::move(layout)}), buffer_(state_->layout, budget.backing()) {}

Collector::~Collector() = default;

const FileBacking* Collector::backing() const { return state_->budget.backing(); }

void Collector::add_all(const Records& records) {
  if (!adopted_.empty()) copy_adopted(false);
  const Layout& layout = state_->layout;
  const std::int64_t bytes = records.count * layout.bytes + pooled_bytes(layout, records.rows.get(), records.count);
  if (!make_room(bytes) && bytes > spill_step / 4) return spill(records);
  buffer_.add_rows(records.rows.get(), records.count);
}

void Collector::adopt(const Records& records) {
  State& state = *state_;
  if (records.count == 0) return;
  if (state.file || records.rows.use_count() == 0) return add_all(records);
  const std::int64_t bytes =
      records.count * state.layout.bytes +
      (records.pool.empty() ? pooled_bytes(state.layout, records.rows.get(), records.count) : std::ssize(records.pool));
  const std::int64_t step = divide_up(records.count + 1, divide_up(bytes + 1, copied_per_task));
  for (std::int64_t first = 0; first < records.count; first += step) {
    adopted_.push_back(records.slice(state.layout, first, std::min(step, records.count - first)));
  }
  state.adopted_bytes += std::max(bytes, copied_per_task / 8);
  // The last records are copied by one thread, so they are never more than a small share.
  const std::int64_t enough =
      std::min({copied_per_thread * tbb::this_task_arena::max_concurrency(), state.budget.working_bytes() / 8,
                std::max(buffer_.bytes() / 8, 4 * copied_per_task)});
  if (state.adopted_bytes >= enough) copy_adopted(true);
}

void Collector::copy_adopted(bool in_parallel) {
  const Layout& layout = state_->layout;
  const std::vector<Records> batches = std::exchange(adopted_, {});
  state_->adopted_bytes = 0;
  auto for_each_batch = [&](const auto& work) {
    auto one = [&](std::size_t i) { work(i, batches[i].rows.get(), batches[i].count); };
    if (in_parallel) return tbb::parallel_for(std::size_t{0}, batches.size(), one);
    for (std::size_t i = 0; i < batches.size(); ++i) one(i);
  };

  std::vector<std::int64_t> firsts(batches.size() + 1);
  std::vector<std::int64_t> pool_starts(batches.size() + 1);
  for (std::size_t i = 0; i < batches.size(); ++i) firsts[i + 1] = firsts[i] + batches[i].count;
  if (!layout.views.empty()) {
    for_each_batch([&](std::size_t i, const std::byte* rows, std::int64_t count) {
      pool_starts[i + 1] = round_up(packed_bytes(layout, rows, count), 8);
    });
  }
  std::partial_sum(pool_starts.begin(), pool_starts.end(), pool_starts.begin());
  if (!make_room(firsts.back() * layout.bytes + pool_starts.back())) {
    for (const Records& batch : batches) add_all(batch);
    return;
  }
  std::byte* pool = buffer_.extend_pool(pool_starts.back());
  std::byte* added = buffer_.extend(firsts.back());
  for_each_batch([&](std::size_t i, const std::byte* rows, std::int64_t count) {
    std::copy_n(rows, count * layout.bytes, added + firsts[i] * layout.bytes);
    pack_views(layout, added + firsts[i] * layout.bytes, count, pool + pool_starts[i]);
  });
}

bool Collector::make_room(std::int64_t more_bytes) {
  State& state = *state_;
  const std::int64_t needed = buffer_.bytes() + more_bytes;
  if (needed <= allowed_bytes_) return true;
  if (!state.file && state.hold->resize(needed + needed / 32)) {
    allowed_bytes_ = needed + needed / 32;
    return true;
  }
  if (!state.file) state.file = std::make_shared<SpillFile>(state.budget, state.layout);
  spill(buffer_.release());
  state.hold->resize(0);
  allowed_bytes_ = spill_step;
  return false;
}

void Collector::spill(const Records& records) {
  state_->file->write(records, state_->extents);
  state_->spilled += records.count;
  state_->pool_bytes += pooled_bytes(state_->layout, records.rows.get(), records.count);
}

SourcePointer Collector::finish() {
  if (!adopted_.empty()) copy_adopted(false);
  State& state = *state_;
  Records records = buffer_.release();
  if (state.file) {
    spill(records);
    return std::make_shared<SpilledSource>(state.file, std::move(state.extents), state.spilled, state.pool_bytes);
  }
  const std::int64_t pool_bytes = pooled_bytes(state.layout, records.rows.get(), records.count);
  records.rows = held_under(state.hold, records.rows);
  return std::make_shared<MemorySource>(state.layout, records, true, pool_bytes);
}

}  // namespace yoke
