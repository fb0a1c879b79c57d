#include "shuffle/sorter.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <queue>

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "shuffle/in_order.hpp"
#include "yoke/collector.hpp"

namespace yoke {
namespace {

constexpr std::int64_t batch_records = 4096;
constexpr std::int64_t batch_bytes = 256 << 10;

/// A record's key: its first 16 bytes as a number, which settle most comparisons, and the rest.
struct Entry {
  __uint128_t prefix;
  const char* rest;
  std::uint32_t rest_bytes;
  std::uint32_t row;

  bool operator<(const Entry& other) const {
    if (prefix != other.prefix) [[likely]]
      return prefix < other.prefix;
    const int order = rest_bytes == 0 ? 0 : std::string_view(rest, rest_bytes).compare({other.rest, other.rest_bytes});
    return order != 0 ? order < 0 : row < other.row;
  }
};

/// Quicksort down to pieces that are worth a task each. Entries are all different.
void sort_in_parallel(std::span<Entry> entries, int depth) {
  constexpr std::size_t samples = 127;
  if (entries.size() < 16384 || depth == 0) return boost::sort::pdqsort_branchless(entries.begin(), entries.end());
  std::array<Entry, samples> sample{};
  for (std::size_t i = 0; i < samples; ++i) sample[i] = entries[i * entries.size() / samples];
  std::nth_element(sample.begin(), sample.begin() + samples / 2, sample.end());
  const auto middle =
      std::partition(entries.begin(), entries.end(), [&](const Entry& e) { return e < sample[samples / 2]; });
  tbb::parallel_invoke(
      [&] {
        sort_in_parallel({entries.begin(), middle}, depth - 1);
      },
      [&] {
        sort_in_parallel({middle, entries.end()}, depth - 1);
      });
}

/// Fills the entries of rows [first, first + entries.size()), whose rests go into `rests`.
void make_entries(const RecordBuffer& rows, std::int64_t first, const EncodeKey& encode, std::span<Entry> entries,
                  std::string& rests) {
  std::string key;
  for (Entry& entry : entries) {
    key.clear();
    encode(rows.row(first), key);
    std::array<std::uint64_t, 2> words{};
    const std::size_t copied = key.copy(reinterpret_cast<char*>(words.data()), sizeof words);
    rests.append(key, copied);
    entry = {__uint128_t{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]), nullptr,
             static_cast<std::uint32_t>(key.size() - copied), static_cast<std::uint32_t>(first++)};
  }
  for (const char* next = rests.data(); Entry & entry : entries)
    entry.rest = std::exchange(next, next + entry.rest_bytes);
}

/// A place in a sorted run.
struct Cursor {
  std::span<const SpillFile::Extent> unread;
  Records records = {};
  std::int64_t next = 0;
  const std::byte* row = nullptr;
  std::string key = {};

  bool advance(const SpillFile& file, const EncodeKey& encode) {
    if (next == records.count) {
      if (unread.empty()) return false;
      records = file.read(unread.first(1));
      unread = unread.subspan(1);
      next = 0;
    }
    row = records.rows.get() + next++ * file.layout().bytes;
    key.clear();
    encode(row, key);
    return true;
  }
};

}  // namespace

Sorter::Sorter(Budget& budget, const Layout& layout, const EncodeKey& encode, std::int64_t limit)
    : budget_(budget), layout_(layout), encode_(encode), limit_(limit), buffer_(layout, budget.backing()) {
  if (limit < 0) throw UsageError("the number of records to keep cannot be negative");
}

void Sorter::add(const Records& records) {
  for (std::int64_t first = 0; first < records.count && limit_ > 0; first += batch_records) {
    add_some(records.slice(layout_, first, std::min(batch_records, records.count - first)));
    // The rests of the keys may take as much as the records.
    const std::int64_t bytes = 2 * buffer_.bytes() + buffer_.count() * std::int64_t{sizeof(Entry)};
    if (buffer_.count() / 2 >= std::max(limit_, batch_records)) {
      keep_least();
    } else if (bytes > budget_.working_bytes() || buffer_.count() >= 1 << 30) {
      spill_run();
    }
  }
}

void Sorter::add_some(const Records& records) {
  if (!bound_) return buffer_.add_rows(records.rows.get(), records.count);
  std::string key;
  for (std::int64_t i = 0; i < records.count; ++i, key.clear()) {
    const std::byte* row = records.rows.get() + i * layout_.bytes;
    encode_(row, key);
    if (key < *bound_) buffer_.add_rows(row, 1);
  }
}

void Sorter::drain(const Consume& consume) {
  const RecordBuffer rows = std::exchange(buffer_, RecordBuffer(layout_, budget_.backing()));
  const std::shared_ptr<std::byte> memory = allocate(rows.count() * sizeof(Entry));
  const std::span entries(reinterpret_cast<Entry*>(memory.get()), rows.count());
  auto batch = [&](std::int64_t number, std::int64_t size, std::int64_t end) {
    return entries.subspan(number * size, std::min(size, end - number * size));
  };
  std::vector<std::string> rests(divide_up(rows.count(), batch_records));
  tbb::parallel_for(std::int64_t{0}, std::ssize(rests), [&](std::int64_t i) {
    make_entries(rows, i * batch_records, encode_, batch(i, batch_records, rows.count()), rests[i]);
  });
  const int threads = tbb::this_task_arena::max_concurrency();
  sort_in_parallel(entries, threads == 1 ? 0 : std::bit_width<unsigned>(threads));

  const std::int64_t kept = std::min(rows.count(), limit_);
  const std::int64_t size = divide_up(batch_bytes * rows.count() + 1, rows.bytes() + 1);
  prepare_in_order(divide_up(kept, size), threads + 1, [&](std::int64_t i) {
    const std::span<const Entry> chosen = batch(i, size, kept);
    const std::shared_ptr<std::byte> gathered = allocate(chosen.size() * layout_.bytes);
    with_size(layout_.bytes, [&, next = gathered.get()](auto bytes) mutable {
      for (const Entry& entry : chosen) std::memcpy(std::exchange(next, next + bytes), rows.row(entry.row), bytes);
    });
    // Packing here takes the cache misses out of the serial step.
    return [&consume, records = pack(layout_, {gathered, std::ssize(chosen)}, budget_.backing())] { consume(records); };
  });
}

void Sorter::keep_least() {
  drain([&](const Records& records) { buffer_.add_rows(records.rows.get(), records.count); });
  encode_(buffer_.row(limit_ - 1), bound_.emplace());
}

void Sorter::spill_run() {
  if (!file_) file_ = std::make_unique<SpillFile>(budget_, layout_);
  drain([&, &run = runs_.emplace_back()](const Records& records) { file_->write(records, run); });
  budget_.trim();
}

void Sorter::merge(std::span<const Run> runs, const Consume& consume) const {
  std::vector<Cursor> cursors;
  for (const Run& run : runs) cursors.push_back({run});
  auto comes_later = [](const Cursor* a, const Cursor* b) {
    const int order = a->key.compare(b->key);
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
    merged.add_rows(least->row, 1);
    if (least->advance(*file_, encode_)) heap.push(least);
    if (merged.bytes() >= batch_bytes) consume(merged.release());
  }
  consume(merged.view());
}

SourcePointer Sorter::finish() {
  Collector sorted(budget_, layout_);
  auto collect = [&](const Records& records) { sorted.add_all(records); };
  if (runs_.empty()) {
    drain(collect);
    return sorted.finish();
  }
  spill_run();
  const auto fan_in = static_cast<std::size_t>(std::max<std::int64_t>(budget_.working_bytes() / (96 << 10), 4));
  while (runs_.size() > fan_in) {
    std::vector<Run> longer;
    for (std::size_t first = 0; first < runs_.size(); first += fan_in) {
      merge(std::span(runs_).subspan(first, std::min(fan_in, runs_.size() - first)),
            [&, &run = longer.emplace_back()](const Records& records) { file_->write(records, run); });
    }
    runs_ = std::move(longer);
  }
  merge(runs_, collect);
  return sorted.finish();
}

}  // namespace yoke
