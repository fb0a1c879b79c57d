#pragma once

#include <array>
#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::io {

/// Numbers distinct strings from 0, in the order in which any thread first brings them.
class NameTable {
 public:
  std::vector<std::int64_t> numbers_of(std::span<const std::string_view> names);
  /// By number.
  std::vector<std::string> names() const;

 private:
  struct Name {
    std::uint64_t hash;
    std::string_view text;

    bool operator==(const Name&) const = default;
    friend std::size_t hash_value(const Name& name) { return name.hash; }
  };
  struct alignas(64) Shard {
    mutable std::mutex mutex;
    boost::unordered_flat_map<Name, std::int64_t> numbers;
    std::pmr::monotonic_buffer_resource spellings;
  };

  static constexpr std::size_t shard_count = 256;

  std::int64_t number_in(Shard& shard, const Name& name);

  std::array<Shard, shard_count> shards_;
  std::atomic<std::int64_t> count_ = 0;
};

}  // namespace yoke::io
