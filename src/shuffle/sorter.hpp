#pragma once

#include "shuffle/spill.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// A stable sort by encoded keys. What does not fit in the budget is sorted in runs, which spill and are merged.
class Sorter {
 public:
  /// Keeps only the first `limit` records. `layout` and `encode` must outlive the sorter.
  Sorter(Budget& budget, const Layout& layout, const EncodeKey& encode, std::int64_t limit);

  void add(const Records& records);
  SourcePointer finish();

 private:
  using Run = std::vector<SpillFile::Extent>;
  using Consume = std::function<void(const Records&)>;

  void add_some(const Records& records);
  /// Empties the buffer into `consume`, in order.
  void drain(const Consume& consume);
  void keep_least();
  void spill_run();
  void merge(std::span<const Run> runs, const Consume& consume) const;

  Budget& budget_;
  const Layout& layout_;
  const EncodeKey& encode_;
  std::int64_t limit_;
  RecordBuffer buffer_;
  /// Once `limit` records are known, the key of the last of them.
  std::optional<std::string> bound_;
  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
};

}  // namespace yoke
