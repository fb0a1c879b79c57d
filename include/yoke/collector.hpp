#pragma once

#include <memory>

#include "yoke/stage.hpp"

namespace yoke {

class Budget;
Budget& budget_of(Runtime& runtime);

/// Stores records in order: in memory while the engine's budget allows, and else all in a spill file. Not thread-safe.
class Collector {
 public:
  Collector(Budget& budget, Layout layout);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  template <class R>
  void add(const R& record) {
    if (!adopted_.empty()) copy_adopted(false);
    buffer_.add(record);
    if (buffer_.bytes() > allowed_bytes_) make_room(0);
  }
  void add_all(const Records& records);
  /// The same for records that own their memory and no longer change. They are kept until there are enough to copy
  /// with all threads of the job that calls this.
  void adopt(const Records& records);

  /// Called once, last.
  SourcePointer finish();

  /// For a buffer that might have to hold more than the budget.
  const FileBacking* backing() const;

 private:
  struct State;

  void copy_adopted(bool in_parallel);
  /// Returns false if it had to spill the buffer.
  bool make_room(std::int64_t more_bytes);
  void spill(const Records& records);

  std::unique_ptr<State> state_;
  RecordBuffer buffer_;
  std::vector<Records> adopted_;
  std::int64_t allowed_bytes_ = 0;
};

}  // namespace yoke
