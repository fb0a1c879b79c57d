#pragma once

// What `yoke selftest` runs: small jobs on the public API, whose answer on the host is the reference for every device.

#include <boost/pfr/core.hpp>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

#include "yoke/engine.hpp"

namespace yoke::bench {

struct Check {
  std::string name;
  std::function<std::vector<double>(const Engine&)> run;
  /// The share by which each number may differ from the host's.
  double tolerance = 0;
  /// Whether it calls a function that is not emulated on devices without double.
  bool needs_double = false;
  /// If set, the device gets copies of the data, and only so many bytes for them.
  std::int64_t device_memory = 0;
};

// Each check of these maps about `rows` records, or fewer where a record is much work.

/// What a functor computes and reads.
std::vector<Check> functor_checks(std::int64_t rows);
/// Where its emits go.
std::vector<Check> emit_checks(std::int64_t rows);
/// The memory of a device, and the bundled jobs.
std::vector<Check> job_checks(std::int64_t rows);

/// Appends every number in `value`, which may nest ranges and plain structs.
template <class T>
void flatten_into(std::vector<double>& numbers, const T& value) {
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    numbers.insert(numbers.end(), {static_cast<double>(value >> 32), static_cast<double>(value & 0xffffffff)});
  } else if constexpr (std::is_arithmetic_v<T>) {
    numbers.push_back(static_cast<double>(value));
  } else if constexpr (std::ranges::sized_range<T>) {
    numbers.push_back(static_cast<double>(std::ranges::size(value)));
    for (const auto& element : value) flatten_into(numbers, element);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& member) { flatten_into(numbers, member); });
  }
}

std::vector<double> flatten(const auto&... values) {
  std::vector<double> numbers;
  (flatten_into(numbers, values), ...);
  return numbers;
}

/// Whole numbers from -8 to 7, whose sums and products are exact in any order.
Matrix<float> small_integers(std::int64_t rows, int columns);

}  // namespace yoke::bench
