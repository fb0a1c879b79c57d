#pragma once

#include <string>

#include "compiler/expressions.hpp"

namespace yoke::ir {

struct Style {
  Lanes lanes = {};
  /// Innermost loops of at most so many trips, known beforehand, are unrolled.
  int unrolled_trips = 0;
};

struct WrittenBody {
  std::string text;
  std::int64_t private_bytes;  // in arrays
};

/// The statements of `function` as OpenCL C, for the records from `record` on. With several lanes, divergent control
/// flow becomes masks: an inactive lane never loads through an index of its own, divides, stores or emits.
WrittenBody write_body(const Function& function, const std::vector<Buffer>& buffers, Style style);

}  // namespace yoke::ir
