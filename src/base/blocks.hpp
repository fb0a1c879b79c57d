#pragma once

// Blocks of middling size, which a job takes and gives back for every split. The allocator would return their pages to
// the system and fault them in again, which costs more than filling them. Thread-safe.

#include <cstddef>
#include <cstdint>

namespace yoke {

inline constexpr std::int64_t huge_page = 2 << 20;
inline constexpr std::int64_t least_block_bytes = 32 << 10;
inline constexpr std::int64_t most_block_bytes = 4 * huge_page;

/// What a block that is asked for so many bytes holds.
std::int64_t block_capacity(std::int64_t bytes);

/// Aligned to 128 bytes. `bytes` lies between the least and the most.
std::byte* take_block(std::int64_t bytes);
void give_block(std::byte* block, std::int64_t bytes);

/// Frees all blocks that wait to be taken again.
void free_idle_blocks();

/// A few megabytes of blocks may always wait to be taken again. While this lives, so may as many more as it was told.
class IdleAllowance {
 public:
  IdleAllowance() = default;
  IdleAllowance(const IdleAllowance&) = delete;
  IdleAllowance& operator=(const IdleAllowance&) = delete;
  ~IdleAllowance() { resize(0); }

  void resize(std::int64_t bytes);

 private:
  std::int64_t bytes_ = 0;
};

}  // namespace yoke
