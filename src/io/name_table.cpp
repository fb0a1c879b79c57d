#include "io/name_table.hpp"

#include "base/hash.hpp"

namespace yoke::io {

std::int64_t NameTable::number_of(std::string_view name) {
  const std::uint64_t hash = hash_bytes(name);
  Shard& shard = shards_[hash % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  if (const auto known = shard.numbers.find({hash, name}); known != shard.numbers.end()) return known->second;
  auto* copy = static_cast<char*>(shard.spellings.allocate(name.size(), 1));
  name.copy(copy, name.size());
  return shard.numbers[{hash, {copy, name.size()}}] = count_++;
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
