#include "yoke/collector.hpp"

#include "base/views.hpp"
#include "shuffle/spill.hpp"

namespace yoke {
namespace {

constexpr std::int64_t spill_step = 1 << 20;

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
};

Collector::Collector(Budget& budget, Layout layout)
    : state_(new State{budget, std::move(layout)}), buffer_(state_->layout, budget.backing()) {}

Collector::~Collector() = default;

const FileBacking* Collector::backing() const { return state_->budget.backing(); }

void Collector::add_all(const Records& records) {
  const Layout& layout = state_->layout;
  const std::int64_t bytes = records.count * layout.bytes + pooled_bytes(layout, records.rows.get(), records.count);
  if (!make_room(bytes) && bytes > spill_step / 4) return spill(records);
  buffer_.add_rows(records.rows.get(), records.count);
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
