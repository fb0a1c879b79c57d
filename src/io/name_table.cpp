#include "io/name_table.hpp"

#include <numeric>

#include "base/hash.hpp"

namespace yoke::io {

std::int64_t NameTable::number_in(Shard& shard, const Name& name) {
  if (const auto known = shard.numbers.find(name); known != shard.numbers.end()) return known->second;
  auto* copy = static_cast<char*>(shard.spellings.allocate(name.text.size(), 1));
  name.text.copy(copy, name.text.size());
  return shard.numbers[{name.hash, {copy, name.text.size()}}] = count_++;
}

std::vector<std::int64_t> NameTable::numbers_of(std::span<const std::string_view> names) {
  std::vector<std::uint64_t> hashes(names.size());
  std::array<std::size_t, shard_count + 1> starts{};
  for (std::size_t i = 0; i < names.size(); ++i) ++starts[(hashes[i] = hash_bytes(names[i])) % shard_count + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::size_t> by_shard(names.size());
  auto next = starts;
  for (std::size_t i = 0; i < names.size(); ++i) by_shard[next[hashes[i] % shard_count]++] = i;

  // Each shard is locked once. Threads begin at different ones, so that they seldom wait.
  std::vector<std::int64_t> numbers(names.size());
  const std::uint64_t first = std::reduce(hashes.begin(), hashes.end()) >> 32;
  for (std::size_t turn = 0; turn < shard_count; ++turn) {
    const std::size_t shard = (first + turn) % shard_count;
    if (starts[shard] == starts[shard + 1]) continue;
    const std::lock_guard lock(shards_[shard].mutex);
    for (const std::size_t i : std::span(by_shard).subspan(starts[shard], starts[shard + 1] - starts[shard])) {
      numbers[i] = number_in(shards_[shard], {hashes[i], names[i]});
    }
  }
  return numbers;
}

std::vector<std::string> NameTable::names() const {
  std::vector<std::string> names(count_);
  for (const Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const auto& [name, number] : shard.numbers) {
      if (number < std::ssize(names)) names[number] = name.text;
    }
  }
  return names;
}

}  // namespace yoke::io
