#include "yoke/detail/key_cache.hpp"

namespace yoke::detail {

const Round& Rounds::next(std::uint32_t end) {
  // A block that emits no more than the first round is spared clearing the whole index.
  constexpr int first_emits = 128;
  constexpr std::size_t first_entries = 1024;
  constexpr int most_emits = 1024;
  constexpr std::int64_t most_round_bytes = 64 << 10;
  constexpr std::int64_t judged_emits = 2048;
  constexpr std::int64_t unsearched_emits = 32768;

  rows_up_to(end);
  const std::int64_t last = round_.emits_left;
  const std::int64_t found = last - (end - round_.end) / row_bytes_;
  const bool was_appending = round_.way == Round::Way::Appending;
  emits_ += last;
  const bool turns = was_appending ? emits_ >= unsearched_emits : emits_ >= judged_emits && 32 * found < last;
  if (turns) emits_ = 0;
  const bool is_mixed = 8 * found < 7 * last;
  const Round::Way way = was_appending != turns ? Round::Way::Appending
                         : is_mixed             ? Round::Way::Selecting
                                                : Round::Way::Branching;

  const int emits = static_cast<int>(
      std::clamp<std::int64_t>(most_round_bytes / row_bytes_, 1, last == 0 ? first_emits : most_emits));
  const bool has_outgrown = index_.size() == first_entries && rows_.count() > first_emits / 4;
  if (index_.empty() || has_outgrown || end + (emits - 1) * row_bytes_ > Round::most_place) {
    index_.assign(index_.empty() ? first_entries : 1 << Round::most_index_bits, 0);
    first_row_ = rows_.count();
    end = 0;
  }
  rows_.reserve(emits + 1, 0);
  std::byte* first = rows_.row(first_row_);
  const auto blank = static_cast<std::uint32_t>(end + emits * row_bytes_);
  std::memset(first + blank, 0, row_bytes_);
  return round_ = {first, index_.data(), static_cast<std::uint32_t>(index_.size() - 1), end, blank, emits, way};
}

}  // namespace yoke::detail
