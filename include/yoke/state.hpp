#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "yoke/ir/structure.hpp"
#include "yoke/memory.hpp"

namespace yoke {
namespace detail {

template <class T>
class StateArgument;
class CounterArgument;

}  // namespace detail

/// A value for each record of a dataset, kept from one job to the next. A functor receives a pointer to its record's.
/// A job changes all of the values or, if it fails, none. Copies share their values; one job may use them at a time.
template <class T>
class State {
  static_assert(ir::view_depth<T> == 0, "state is a number or a plain struct, without Text or rows");

 public:
  explicit State(std::int64_t size, const T& initial = {})
      : size_(size), halves_(std::make_shared<Halves>(Halves{allocate(size * sizeof(T)), allocate(size * sizeof(T))})) {
    std::fill_n(reinterpret_cast<T*>(halves_->current.get()), size, initial);
  }

  /// Valid until the next job that takes this state.
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(halves_->current.get()), static_cast<std::size_t>(size_)};
  }

  /// Broadcast, it is a row of all the values as they were before the job, even if that job also changes them.
  auto view(const auto& share) const { return share(values()); }

 private:
  friend class detail::StateArgument<T>;

  // A job reads one half and writes the other, so that any split can be run again.
  struct Halves {
    std::shared_ptr<std::byte> current;
    std::shared_ptr<std::byte> next;
  };

  std::int64_t size_;
  std::shared_ptr<Halves> halves_;
};

/// Counts events beside a job's result. A functor receives a pointer to a 64-bit integer to add to: `++*rejected`.
/// Only a job that succeeds adds to the total, and no record counts twice. Copies share one total.
class Counter {
 public:
  std::int64_t value() const { return std::atomic_ref(*total_).load(); }

 private:
  friend class detail::CounterArgument;

  std::shared_ptr<std::int64_t> total_ = std::make_shared<std::int64_t>();
};

}  // namespace yoke
