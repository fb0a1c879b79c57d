#pragma once

#include <map>
#include <mutex>
#include <set>

#include "compiler/compile.hpp"
#include "runtime/ledger.hpp"

namespace yoke {

/// What is known of each trace. Every submission is traced anew, so that no captured value goes stale.
/// Thread-safe.
class Traces {
 public:
  explicit Traces(Ledger& ledger) : ledger_(ledger) {}

  /// yoke::verify, unless the same trace has passed before. Returns whether it ran.
  bool verify(Trace& traced, const Stage& stage);

  /// Marks a kernel that has disagreed with its functor.
  void distrust(const Trace& traced);
  bool trusts(const Trace& traced);

 private:
  Ledger& ledger_;
  std::mutex mutex_;
  std::set<std::uint64_t> verified_;
  std::set<std::uint64_t> distrusted_;
  /// The kernels of each functor on records, slots and broadcasts of one shape.
  std::map<std::pair<std::type_index, std::uint64_t>, std::set<std::uint64_t>> variants_;
};

}  // namespace yoke
