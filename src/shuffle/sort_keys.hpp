#pragma once

#include <string_view>
#include <vector>

#include "yoke/keys.hpp"
#include "yoke/stage.hpp"

namespace yoke {

/// The encoded sort keys of some records.
class SortKeys {
 public:
  /// Replaces the keys, and keeps the memory.
  void encode(const Records& records, const EncodeKey& encode);

  /// How many of its first bytes `start` shares with every key.
  std::size_t shared_with(std::string_view start) const;
  /// Makes these the keys of `other` without their first bytes.
  void copy_from(const SortKeys& other, std::size_t offset);

  std::int64_t size() const { return std::ssize(starts_) - 1; }
  std::string_view operator[](std::int64_t index) const {
    return {reinterpret_cast<const char*>(bytes_.data()) + starts_[index],
            static_cast<std::size_t>(starts_[index + 1] - starts_[index])};
  }
  /// Eight bytes of a key from `offset` on, padded with zeros, as a number that compares as they do.
  std::uint64_t word(std::int64_t index, std::int64_t offset) const {
    const std::int64_t first = std::min(starts_[index] + offset, starts_[index + 1]);
    const std::int64_t size = starts_[index + 1] - first;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, bytes_.data() + first, sizeof bytes);
    return __builtin_bswap64(bytes & detail::first_bytes(static_cast<int>(std::min<std::int64_t>(size, 8))));
  }

 private:
  /// With room for a word after the last key.
  GrowingBytes bytes_;
  std::vector<std::int64_t> starts_{0};
};

}  // namespace yoke
