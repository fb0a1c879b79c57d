#pragma once

#include <span>

#include "yoke/stage.hpp"

namespace yoke {

/// The stable order of records that lie in batches, by a parallel radix sort from the first bits of their keys on.
class RadixOrder {
 public:
  static constexpr std::int64_t most_batch_records = 4096;
  static constexpr std::int64_t most_batches = (std::int64_t{1} << 32) / most_batch_records;
  /// What sorting takes for each record, beside a copy of its key.
  static constexpr std::int64_t bytes_per_record = 40;

  /// 12 bytes of a record's key, and then its number.
  struct Entry {
    std::uint64_t high;
    std::uint64_t low;

    std::uint32_t batch() const { return static_cast<std::uint32_t>(low) / most_batch_records; }
    std::uint32_t index() const { return static_cast<std::uint32_t>(low) % most_batch_records; }
  };

  /// No batch is empty.
  RadixOrder(std::span<const Records> batches, const EncodeKey& encode);

  std::span<const Entry> entries() const { return entries_; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::span<Entry> entries_;
};

}  // namespace yoke
