#include "shuffle/sorter.hpp"

#include <tbb/task_arena.h>

#include <queue>

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "shuffle/in_order.hpp"
#include "shuffle/radix_sort.hpp"

namespace yoke {
namespace {

constexpr std::int64_t batch_records = RadixOrder::most_batch_records;
constexpr std::int64_t batch_bytes = 256 << 10;

/// A place in a sorted run.
struct Cursor {
  std::span<const SpillFile::Extent> unread;
  Records records = {};
  SortKeys keys = {};
  std::int64_t index = -1;
  /// The start of the key there, which settles most comparisons.
  std::uint64_t word = 0;

  bool advance(const SpillFile& file, const EncodeKey& encode) {
    if (++index == records.count) {
      if (unread.empty()) return false;
      records = file.read(unread.first(1));
      keys.encode(records, encode);
      unread = unread.subspan(1);
      index = 0;
    }
    word = keys.word(index, 0);
    return true;
  }
};

/// Calls `visit` with each batch of `records`.
template <class Visit>
void for_each_batch(const Layout& layout, const Records& records, const Visit& visit) {
  for (std::int64_t first = 0; first < records.count; first += batch_records) {
    visit(records.slice(layout, first, std::min(batch_records, records.count - first)));
  }
}

/// The rows of `entries`, whose views still point where they did. `batches` has the first row of each.
std::shared_ptr<std::byte> gather_sorted(const Layout& layout, std::span<const std::byte* const> batches,
                                         std::span<const RadixOrder::Entry> entries) {
  constexpr std::size_t ahead = 32;
  std::shared_ptr<std::byte> rows = allocate(entries.size() * layout.bytes);
  with_size(layout.bytes, [=, views = std::span(layout.views), next = rows.get()](auto bytes) mutable {
    auto row_of = [&](std::size_t i) { return batches[entries[i].batch()] + entries[i].index() * bytes; };
    for (std::size_t i = 0; i < entries.size(); ++i, next += bytes) {
      if (i + ahead < entries.size()) __builtin_prefetch(row_of(i + ahead));
      std::memcpy(next, row_of(i), bytes);
      for (const Layout::View& view : views) {
        const RawView raw = view_at(next, view);
        __builtin_prefetch(raw.data, 0, 2);
        __builtin_prefetch(raw.data + std::min(raw.size, 64), 0, 2);
      }
    }
  });
  return rows;
}

}  // namespace

Sorter::Sorter(Budget& budget, const Source& source, const EncodeKey& encode, std::int64_t limit)
    : budget_(budget), source_(source), layout_(source.layout()), encode_(encode), limit_(limit) {
  if (limit < 0) throw UsageError("the number of records to keep cannot be negative");
}

std::shared_ptr<const SortKeys> Sorter::bound() const {
  const std::lock_guard lock(bound_mutex_);
  return bound_;
}

Records Sorter::before(const SortKeys& bound, const Records& records) const {
  RecordBuffer kept(layout_, budget_.backing());
  SortKeys keys;
  for_each_batch(layout_, records, [&, first_word = bound.word(0, 0)](const Records& batch) {
    keys.encode(batch, encode_);
    for (std::int64_t i = 0; i < batch.count; ++i) {
      if (keys.word(i, 0) <= first_word && keys[i] < bound[0]) kept.add_rows(batch.rows.get() + i * layout_.bytes, 1);
    }
  });
  return kept.release();
}

Records Sorter::prepare(const Records& records) const {
  if (limit_ == 0) return {};
  if (const auto known = bound()) return before(*known, records);
  // Records that were read may hold on to much more than their own bytes.
  return source_.in_memory() ? records : pack(layout_, records, budget_.backing());
}

void Sorter::add(const Records& prepared) {
  for_each_batch(layout_, prepared, [&](const Records& batch) {
    hold(bound_ ? before(*bound_, batch) : batch);
    // The keys may take as much as the records.
    const std::int64_t bytes = 2 * held_bytes_ + held_records_ * RadixOrder::bytes_per_record;
    if (held_records_ / 2 >= std::max(limit_, batch_records)) {
      keep_least();
    } else if (bytes > budget_.working_bytes() || std::ssize(batches_) == RadixOrder::most_batches - 1) {
      spill_run();
    }
  });
}

void Sorter::hold(const Records& batch) {
  if (batch.count == 0) return;
  batches_.push_back(batch);
  held_records_ += batch.count;
  held_bytes_ += batch.count * layout_.bytes + pooled_bytes(layout_, batch.rows.get(), batch.count);
}

void Sorter::drain(const Prepare& prepare) {
  const std::vector<Records> batches = std::exchange(batches_, {});
  const std::int64_t count = std::exchange(held_records_, 0);
  const std::int64_t step = divide_up(batch_bytes * count + 1, std::exchange(held_bytes_, 0) + 1);
  const RadixOrder order(batches, encode_);
  std::vector<const std::byte*> rows(batches.size());
  std::ranges::transform(batches, rows.begin(), [](const Records& batch) { return batch.rows.get(); });

  const std::int64_t kept = std::min(count, limit_);
  prepare_in_order(divide_up(kept, step), 2 * tbb::this_task_arena::max_concurrency(), [&](std::int64_t i) {
    const auto chosen = order.entries().subspan(i * step, std::min(step, kept - i * step));
    return prepare(with_own_pool(layout_, gather_sorted(layout_, rows, chosen), std::ssize(chosen), budget_.backing()));
  });
}

void Sorter::keep_least() {
  drain([this](const Records& records) {
    return [this, records] { for_each_batch(layout_, records, [this](const Records& batch) { hold(batch); }); };
  });
  const auto last = std::make_shared<SortKeys>();
  last->encode(batches_.back().slice(layout_, batches_.back().count - 1, 1), encode_);
  const std::lock_guard lock(bound_mutex_);
  bound_ = last;
}

void Sorter::spill_run() {
  if (!file_) file_ = std::make_unique<SpillFile>(budget_, layout_);
  drain(spill_into(runs_.emplace_back()));
  budget_.trim();
}

Prepare Sorter::spill_into(Run& run) {
  return [this, &run](const Records& records) {
    Run extents;
    file_->write(records, extents);
    return [&run, extents] { run.insert(run.end(), extents.begin(), extents.end()); };
  };
}

void Sorter::merge(std::span<const Run> runs, const Prepare& prepare) const {
  std::vector<Cursor> cursors(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) cursors[i].unread = runs[i];
  auto comes_later = [](const Cursor* a, const Cursor* b) {
    if (a->word != b->word) return a->word > b->word;
    const int order = a->keys[a->index].compare(b->keys[b->index]);
    return order != 0 ? order > 0 : a > b;
  };
  std::priority_queue<Cursor*, std::vector<Cursor*>, decltype(comes_later)> heap;
  for (Cursor& cursor : cursors) {
    if (cursor.advance(*file_, encode_)) heap.push(&cursor);
  }
  RecordBuffer merged(layout_, budget_.backing());
  for (std::int64_t done = 0; !heap.empty() && done < limit_; ++done) {
    Cursor* least = heap.top();
    heap.pop();
    merged.add_rows(least->records.rows.get() + least->index * layout_.bytes, 1);
    if (least->advance(*file_, encode_)) heap.push(least);
    if (merged.bytes() >= batch_bytes) prepare(merged.release())();
  }
  if (merged.count() > 0) prepare(merged.release())();
}

void Sorter::finish(const Prepare& prepare) {
  if (runs_.empty()) return drain(prepare);
  spill_run();
  // Each run has an extent in memory, with its keys.
  const auto fan_in = static_cast<std::size_t>(std::max<std::int64_t>(budget_.working_bytes() / (192 << 10), 4));
  while (runs_.size() > fan_in) {
    std::vector<Run> longer;
    for (std::size_t first = 0; first < runs_.size(); first += fan_in) {
      merge(std::span(runs_).subspan(first, std::min(fan_in, runs_.size() - first)), spill_into(longer.emplace_back()));
    }
    runs_ = std::move(longer);
  }
  merge(runs_, prepare);
}

}  // namespace yoke
