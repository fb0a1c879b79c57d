#include "places.hpp"

#include <algorithm>

namespace yoke::bayes {

Places::Places(std::span<const int> indices, int first, std::int64_t range) : levels_(1) {
  while (range >> (5 * levels_) > std::max<std::int64_t>(2 * std::ssize(indices), 1 << 12)) ++levels_;
  words_.resize((range >> (5 * levels_)) + 1);

  // Each pass sets the bits of one level, and adds a word of the next for each.
  int word = 0;
  for (int shift = 5 * (levels_ - 1); shift >= 0; shift -= 5) {
    const bool is_top = shift == 5 * (levels_ - 1);
    const int next_level = static_cast<int>(words_.size());
    int next = shift > 0 ? next_level : 0;
    int previous = -1;
    for (const int index : indices) {
      const int number = (index - first) >> shift;
      if (number == previous) continue;
      const bool starts_word = number >> 5 != previous >> 5;
      word = is_top ? number >> 5 : word + int(starts_word);
      BitmapWord& own = words_[word];
      own = {own.bits | 1U << (number & 31), starts_word ? next : own.first};
      previous = number;
      ++next;
    }
    if (shift > 0) words_.resize(next);
    word = next_level - 1;
  }
}

}  // namespace yoke::bayes
