#include "base/blocks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <utility>

#include "base/arithmetic.hpp"

// Clang has this header only where its sanitizers are installed.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes)
#endif

namespace yoke {
namespace {

constexpr std::align_val_t block_alignment{128};

/// There are four capacities for each power of two.
constexpr int capacity_number(std::int64_t capacity) {
  const std::int64_t below = power_of_two_below(capacity);
  return 4 * std::countr_zero<std::uint64_t>(below / least_block_bytes) + static_cast<int>(capacity / (below / 4)) - 4;
}

std::byte* new_block(std::int64_t capacity) {
  if (capacity < huge_page) return static_cast<std::byte*>(::operator new(capacity, block_alignment));
  void* mapped = mmap(nullptr, capacity + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto before = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(mapped) % huge_page);
  std::byte* block = static_cast<std::byte*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(block + capacity, huge_page - before);
  madvise(block, capacity, MADV_HUGEPAGE);
  return block;
}

void delete_block(void* block, std::int64_t capacity) {
  ASAN_UNPOISON_MEMORY_REGION(block, capacity);
  if (capacity < huge_page) return ::operator delete(block, block_alignment);
  munmap(block, capacity);
}

/// Has no destructor, since datasets may outlive any other static object.
class IdleBlocks {
 public:
  /// Or null.
  std::byte* take(std::int64_t capacity) {
    const std::lock_guard lock(mutex_);
    Stack& stack = stacks_[capacity_number(capacity)];
    return stack.top == nullptr ? nullptr : reinterpret_cast<std::byte*>(pop(stack));
  }

  void give(std::byte* block, std::int64_t capacity) {
    ASAN_POISON_MEMORY_REGION(block + sizeof(Idle), capacity - sizeof(Idle));
    std::unique_lock lock(mutex_);
    Stack& stack = stacks_[capacity_number(capacity)];
    stack = {new (block) Idle{stack.top, capacity}, stack.bytes + capacity};
    bytes_ += capacity;
    shrink(lock, allowed_);
  }

  void allow(std::int64_t more_bytes) {
    std::unique_lock lock(mutex_);
    shrink(lock, allowed_ += more_bytes);
  }

  void free_all() {
    std::unique_lock lock(mutex_);
    shrink(lock, 0);
  }

 private:
  struct Idle {
    Idle* below;
    std::int64_t capacity;
  };
  struct Stack {
    Idle* top = nullptr;
    std::int64_t bytes = 0;
  };

  Idle* pop(Stack& stack) {
    stack.bytes -= stack.top->capacity;
    bytes_ -= stack.top->capacity;
    return std::exchange(stack.top, stack.top->below);
  }

  void shrink(std::unique_lock<std::mutex>& lock, std::int64_t bytes) {
    while (bytes_ > bytes) {
      Idle* idle = pop(*std::ranges::max_element(stacks_, {}, &Stack::bytes));
      lock.unlock();
      delete_block(idle, idle->capacity);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::array<Stack, capacity_number(most_block_bytes) + 1> stacks_;
  std::int64_t bytes_ = 0;
  std::int64_t allowed_ = most_block_bytes;
};

constinit IdleBlocks idle_blocks;

}  // namespace

std::int64_t block_capacity(std::int64_t bytes) { return round_up(bytes, power_of_two_below(bytes) / 4); }

std::byte* take_block(std::int64_t bytes) {
  const std::int64_t capacity = block_capacity(bytes);
  std::byte* block = idle_blocks.take(capacity);
  if (block == nullptr) return new_block(capacity);
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  return block;
}

void give_block(std::byte* block, std::int64_t bytes) { idle_blocks.give(block, block_capacity(bytes)); }

void free_idle_blocks() { idle_blocks.free_all(); }

void IdleAllowance::resize(std::int64_t bytes) { idle_blocks.allow(bytes - std::exchange(bytes_, bytes)); }

}  // namespace yoke
