#pragma once

// The position of a number among some rising numbers, in a few loads that mostly hit the cache. A bitmap holds the
// numbers, and counts the bits before each of its words. Where most words would be empty, only the others are kept, and
// a bitmap of the same kind above them says which those are.

#include <cstdint>
#include <span>
#include <vector>

#include "yoke/math.hpp"

namespace yoke::bayes {

struct BitmapWord {
  std::uint32_t bits;
  /// What the lowest bit that is set leads to: a word of the next bitmap, or in the last a position.
  int first;
};

template <class Words, class Int>
struct PlacesView {
  Words words;
  Int levels;

  /// The position of `number`, which is within the range; or -1.
  auto find(const auto& ctx, const auto& number) const {
    auto at = ctx.var(number >> (5 * levels));
    auto is_there = ctx.var(true);
    for (auto level : ctx.range(levels)) {
      const auto [bits, first] = words[yoke::select(is_there, at, 0)];
      const auto bit = 1U << (number >> (5 * (levels - 1 - level)) & 31);
      is_there = yoke::select((bits & bit) == 0, false, is_there);
      at = first + yoke::popcount(bits & (bit - 1));
    }
    return yoke::select(is_there, at, -1);
  }
};

class Places {
 public:
  /// Without levels, every number is its own position.
  Places() = default;
  /// Holds each of `indices`, which rise, less `first`. The numbers lie in [0, range).
  Places(std::span<const int> indices, int first, std::int64_t range);

  auto view(const auto& share) const {
    return PlacesView<decltype(share(words_)), decltype(share(levels_))>{share(words_), share(levels_)};
  }

 private:
  std::vector<BitmapWord> words_;
  int levels_ = 0;
};

}  // namespace yoke::bayes
