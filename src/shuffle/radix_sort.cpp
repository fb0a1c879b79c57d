#include "shuffle/radix_sort.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <boost/container/small_vector.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>

#include "base/arithmetic.hpp"
#include "shuffle/sort_keys.hpp"

namespace yoke {
namespace {

using Entry = RadixOrder::Entry;

constexpr std::int64_t entry_key_bytes = 12;
constexpr std::int64_t most_inserted = 24;
constexpr std::int64_t entries_per_task = 32768;
constexpr int most_digit_bits = 12;
/// Keys that part from each other one by one would otherwise overflow the stack.
constexpr int deepest_deal = 48;

[[gnu::always_inline]] inline Entry entry_of(const SortKeys& keys, std::int64_t index, std::int64_t offset,
                                             std::uint32_t number) {
  const bool goes_on = std::ssize(keys[index]) > offset + 8;
  return {keys.word(index, offset), (goes_on ? keys.word(index, offset + 8) >> 32 << 32 : 0) | number};
}

/// Entries whose keys are equal before `offset`, and hold the bytes from there on. Those with equal keys are in order.
struct Stretch {
  Entry* entries;
  /// As much room again.
  Entry* spare;
  /// One of those two, where they are to end.
  Entry* sorted;
  std::int64_t size;
  std::int64_t offset = 0;
  int depth = 0;

  std::int64_t tasks() const {
    if (size < 2 * entries_per_task) return 1;
    return std::min<std::int64_t>(size / entries_per_task, 4L * tbb::this_task_arena::max_concurrency());
  }
  /// Calls `work(task, entries)` for each task's share.
  template <class Work>
  void share_out(const Work& work) const {
    const std::int64_t count = tasks();
    if (count == 1) return work(0, std::span(entries, size));
    tbb::parallel_for(std::int64_t{0}, count, [&](std::int64_t task) {
      work(task, std::span(entries + task * size / count, entries + (task + 1) * size / count));
    });
  }
};

class RadixSorter {
 public:
  /// A batch's keys are null if they all fit in their entries.
  explicit RadixSorter(const std::vector<std::unique_ptr<SortKeys>>& keys)
      : keys_(keys), has_rests_(std::count(keys.begin(), keys.end(), nullptr) < std::ssize(keys)) {}

  void sort(Stretch stretch) const {
    if (stretch.size <= most_inserted) return insert(stretch.entries, stretch.size, stretch.sorted, stretch.offset);
    int bits = 0;
    while ((bits = differing_bits(stretch)) == 0 && !rest_of(*stretch.entries, stretch.offset).empty()) {
      read_on(stretch);
    }
    if (bits > 0 && stretch.depth < deepest_deal) return deal(stretch, bits);
    if (bits > 0) {
      boost::sort::pdqsort(stretch.entries, stretch.entries + stretch.size,
                           [&](const Entry& a, const Entry& b) { return is_before(a, b, stretch.offset); });
    }
    if (stretch.sorted == stretch.entries) return;
    stretch.share_out([&](std::int64_t /*task*/, std::span<Entry> some) {
      std::ranges::copy(some, stretch.sorted + (some.data() - stretch.entries));
    });
  }

 private:
  std::string_view rest_of(const Entry& entry, std::int64_t offset) const {
    const SortKeys* keys = keys_[entry.batch()].get();
    const std::string_view key = keys == nullptr ? "" : (*keys)[entry.index()];
    return key.substr(std::min<std::size_t>(offset + entry_key_bytes, key.size()));
  }

  bool is_before(const Entry& a, const Entry& b, std::int64_t offset) const {
    if (a.high != b.high) return a.high < b.high;
    const int order = has_rests_ && a.low >> 32 == b.low >> 32 ? rest_of(a, offset).compare(rest_of(b, offset)) : 0;
    return order != 0 ? order < 0 : a.low < b.low;
  }

  /// `sorted` may be `entries`.
  void insert(const Entry* entries, std::int64_t size, Entry* sorted, std::int64_t offset) const {
    // Equal keys are likely to be neighbours by now, and fetching their rests together overlaps the waits.
    for (std::int64_t i = 1; i < size && has_rests_; ++i) {
      if (entries[i].high != entries[i - 1].high) continue;
      for (const Entry& entry : {entries[i - 1], entries[i]}) __builtin_prefetch(rest_of(entry, offset).data());
    }
    for (std::int64_t i = 0; i < size; ++i) {
      const Entry entry = entries[i];
      Entry* place = sorted + i;
      for (; place != sorted && is_before(entry, place[-1], offset); --place) *place = place[-1];
      *place = entry;
    }
  }

  /// How many of the entries' 128 bits follow those in which all agree; 0 if only their numbers differ.
  static int differing_bits(const Stretch& stretch) {
    boost::container::small_vector<Entry, 1> found(stretch.tasks());
    stretch.share_out([&, first = *stretch.entries](std::int64_t task, std::span<Entry> some) {
      Entry differing{};
      for (const Entry& entry : some) {
        differing = {differing.high | (entry.high ^ first.high), differing.low | (entry.low ^ first.low)};
      }
      found[task] = differing;
    });
    Entry all{};
    for (const Entry& some : found) all = {all.high | some.high, all.low | some.low >> 32 << 32};
    return static_cast<int>(all.high != 0 ? 64 + std::bit_width(all.high) : std::bit_width(all.low));
  }

  /// No key begins with another, so if one of these goes on, all do.
  void read_on(Stretch& stretch) const {
    stretch.offset += entry_key_bytes;
    stretch.share_out([&](std::int64_t /*task*/, std::span<Entry> some) {
      for (Entry& entry : some) {
        entry = entry_of(*keys_[entry.batch()], entry.index(), stretch.offset, static_cast<std::uint32_t>(entry.low));
      }
    });
  }

  /// Deals the entries into buckets by the first of their differing bits, and sorts each bucket.
  void deal(const Stretch& stretch, int bits) const {
    // Once the entries outgrow the cache, each bucket takes a line of it and a page.
    const int wanted_bits = stretch.size > 2 * entries_per_task ? most_digit_bits - 1 : most_digit_bits;
    const int digit_bits =
        std::min({static_cast<int>(std::bit_width<std::uint64_t>(stretch.size)), wanted_bits, bits - 32});
    const std::int64_t buckets = std::int64_t{1} << digit_bits;
    const std::int64_t tasks = stretch.tasks();
    std::vector<std::uint32_t> places(tasks * buckets);
    auto deal_by = [&](const auto& digit) {
      stretch.share_out([&](std::int64_t task, std::span<Entry> some) {
        for (std::uint32_t* counts = places.data() + task * buckets; const Entry& entry : some) ++counts[digit(entry)];
      });
      std::uint32_t next = 0;
      for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
        for (auto at = bucket; at < tasks * buckets; at += buckets) next += std::exchange(places[at], next);
      }
      stretch.share_out([&, digit](std::int64_t task, std::span<Entry> some) {
        std::uint32_t* own = places.data() + task * buckets;
        for (Entry* spare = stretch.spare; const Entry& entry : some) spare[own[digit(entry)]++] = entry;
      });
    };
    const int shift = bits - digit_bits;
    const std::uint64_t mask = buckets - 1;
    if (shift >= 64) {
      deal_by([=](const Entry& entry) { return entry.high >> (shift - 64) & mask; });
    } else {
      deal_by([=](const Entry& entry) { return (entry.high << (64 - shift) | entry.low >> shift) & mask; });
    }

    const std::span ends = std::span(places).last(buckets);
    if (tasks == 1) return sort_buckets(stretch, 0, ends);
    tbb::parallel_for(
        tbb::blocked_range<std::int64_t>(0, buckets, 1),
        [&](const auto& some) {
          sort_buckets(stretch, some.begin() == 0 ? 0 : ends[some.begin() - 1],
                       ends.subspan(some.begin(), some.size()));
        },
        tbb::simple_partitioner());
  }

  /// Small buckets that follow each other are sorted as one, which saves a branch for each.
  void sort_buckets(const Stretch& dealt, std::int64_t begin, std::span<const std::uint32_t> ends) const {
    std::int64_t done = begin;
    for (const std::int64_t end : ends) {
      if (end - begin > most_inserted) {
        insert(dealt.spare + done, begin - done, dealt.sorted + done, dealt.offset);
        sort({dealt.spare + begin, dealt.entries + begin, dealt.sorted + begin, end - begin, dealt.offset,
              dealt.depth + 1});
        done = end;
      }
      begin = end;
    }
    insert(dealt.spare + done, begin - done, dealt.sorted + done, dealt.offset);
  }

  const std::vector<std::unique_ptr<SortKeys>>& keys_;
  bool has_rests_;
};

/// The bytes that long keys, such as addresses, seem all to start with, going by a sample.
std::string likely_start(std::span<const Records> batches, const EncodeKey& encode) {
  constexpr std::size_t sampled_batches = 64;
  constexpr std::int64_t sampled_records = 16;
  SortKeys keys;
  std::string start;
  for (std::size_t i = 0; i < batches.size(); i += batches.size() / sampled_batches + 1) {
    keys.encode({batches[i].rows, std::min(batches[i].count, sampled_records)}, encode);
    if (i == 0 && std::ssize(keys[0]) > entry_key_bytes) start = keys[0];
    start.resize(keys.shared_with(start));
  }
  return start;
}

/// Fills the entries of a batch whose first record has that number. Returns whether any key goes on after its entry.
bool fill_entries(const SortKeys& keys, std::int64_t offset, std::int64_t first_number, Entry* entries) {
  bool goes_on = false;
  for (std::int64_t i = 0, count = keys.size(); i < count; ++i) {
    entries[i] = entry_of(keys, i, offset, static_cast<std::uint32_t>(first_number + i));
    goes_on |= std::ssize(keys[i]) > offset + entry_key_bytes;
  }
  return goes_on;
}

}  // namespace

RadixOrder::RadixOrder(std::span<const Records> batches, const EncodeKey& encode) {
  std::vector<std::int64_t> firsts{0};
  for (const Records& batch : batches) firsts.push_back(firsts.back() + batch.count);
  const std::int64_t size = firsts.back();
  memory_ = allocate(size * sizeof(Entry));
  entries_ = {reinterpret_cast<Entry*>(memory_.get()), static_cast<std::size_t>(size)};

  // What all keys start with is left out. If the sample was wrong, the first pass finds what is right.
  std::string start = likely_start(batches, encode);
  std::vector<std::unique_ptr<SortKeys>> long_keys(batches.size());
  std::vector<std::size_t> shared(batches.size());
  auto fill = [&](const tbb::blocked_range<std::int64_t>& some) {
    SortKeys keys;
    for (std::int64_t i = some.begin(); i < some.end(); ++i) {
      keys.encode(batches[i], encode);
      shared[i] = keys.shared_with(start);
      long_keys[i].reset();
      if (shared[i] == start.size() &&
          fill_entries(keys, std::ssize(start), i * most_batch_records, entries_.data() + firsts[i])) {
        (long_keys[i] = std::make_unique<SortKeys>())->copy_from(keys, start.size());
      }
    }
  };
  for (;;) {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, std::ssize(batches)), fill);
    if (shared.empty() || std::ranges::min(shared) == start.size()) break;
    start.resize(std::ranges::min(shared));
  }
  const std::shared_ptr<std::byte> spare = allocate(size * sizeof(Entry));
  RadixSorter(long_keys).sort({entries_.data(), reinterpret_cast<Entry*>(spare.get()), entries_.data(), size});
}

}  // namespace yoke
