#include "yoke/memory.hpp"

#include <sys/mman.h>

#include <new>

namespace yoke {

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const std::align_val_t alignment{bytes >= 2 * huge_page ? huge_page : 128};
  auto* memory = static_cast<std::byte*>(::operator new(bytes, alignment));
  if (bytes >= 2 * huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [alignment](std::byte* block) { ::operator delete(block, alignment); }};
}

}  // namespace yoke
