#pragma once

#include <mutex>

#include "shuffle/sort_keys.hpp"
#include "shuffle/spill.hpp"

namespace yoke {

/// A stable sort by encoded keys. What does not fit in the budget is sorted in runs, which spill and are merged.
class Sorter {
 public:
  /// Keeps only the first `limit` records of `source`. It and `encode` must outlive the sorter.
  Sorter(Budget& budget, const Source& source, const EncodeKey& encode, std::int64_t limit);

  /// What `add` should get for some of the source's records. Thread-safe.
  Records prepare(const Records& records) const;
  void add(const Records& prepared);
  /// Hands the sorted records over as `scan` does. They own their memory.
  void finish(const Prepare& prepare);

 private:
  using Run = std::vector<SpillFile::Extent>;

  std::shared_ptr<const SortKeys> bound() const;
  Records before(const SortKeys& bound, const Records& records) const;
  void hold(const Records& batch);
  /// Hands over all that is held, in order.
  void drain(const Prepare& prepare);
  void keep_least();
  void spill_run();
  Prepare spill_into(Run& run);
  void merge(std::span<const Run> runs, const Prepare& prepare) const;

  Budget& budget_;
  const Source& source_;
  const Layout& layout_;
  const EncodeKey& encode_;
  std::int64_t limit_;

  std::vector<Records> batches_;
  std::int64_t held_records_ = 0;
  std::int64_t held_bytes_ = 0;

  mutable std::mutex bound_mutex_;
  /// Once `limit` records are known, the key of the last of them.
  std::shared_ptr<const SortKeys> bound_;

  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
};

}  // namespace yoke
