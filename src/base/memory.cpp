#include "yoke/memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "base/arithmetic.hpp"
#include "base/blocks.hpp"
#include "yoke/error.hpp"

namespace yoke {
namespace {

constexpr std::int64_t least_mapped = most_block_bytes;

bool is_block(std::size_t bytes) { return bytes >= least_block_bytes && bytes < least_mapped; }

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes >= least_mapped ? std::size_t{huge_page} : 128};
}

std::byte* checked(void* memory) {
  if (memory == nullptr || memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(memory);
}

/// Claims the space first, since a mapped file that finds the disk full ends the process.
void lengthen(int file, std::int64_t bytes) {
  if (const int error = posix_fallocate(file, 0, bytes); error != 0) {
    throw OutputError(
        fmt::format("cannot spill {} bytes: {}; choose another spill folder", bytes, std::strerror(error)));
  }
}

}  // namespace

void* detail::allocate_pages(std::size_t bytes) {
  if (is_block(bytes)) return take_block(static_cast<std::int64_t>(bytes));
  void* memory = ::operator new(bytes, alignment_for(bytes));
  if (bytes >= least_mapped) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void detail::free_pages(void* memory, std::size_t bytes) {
  if (is_block(bytes)) return give_block(static_cast<std::byte*>(memory), static_cast<std::int64_t>(bytes));
  ::operator delete(memory, alignment_for(bytes));
}

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  return {static_cast<std::byte*>(detail::allocate_pages(bytes)),
          [bytes](std::byte* block) { detail::free_pages(block, bytes); }};
}

void GrowingBytes::Held::free() const {
  if (is_mapped) {
    munmap(data, capacity);
  } else if (capacity >= least_block_bytes) {
    give_block(data, capacity);
  } else {
    std::free(data);
  }
  if (file >= 0) close(file);
}

void GrowingBytes::reserve(std::int64_t bytes) {
  if (has_room(bytes)) return;
  const std::int64_t needed = held_.size + bytes;
  const bool to_file = held_.file >= 0 || (backing_ != nullptr && needed > backing_->above_bytes);
  const std::int64_t wanted = std::max(needed, 2 * held_.capacity);
  const bool to_mapping = to_file || wanted > most_block_bytes;
  const std::int64_t capacity = to_mapping                    ? round_up(wanted, huge_page)
                                : wanted >= least_block_bytes ? block_capacity(wanted)
                                                              : round_up(wanted, 64);
  if (!to_mapping && capacity < least_block_bytes) {
    held_.data = checked(std::realloc(held_.data, capacity));
  } else if (!to_mapping) {
    std::byte* block = take_block(capacity);
    std::copy_n(held_.data, held_.size, block);
    held_.free();
    held_.data = block;
  } else if (held_.is_mapped && to_file == (held_.file >= 0)) {
    if (to_file) lengthen(held_.file, capacity);
    held_.data = checked(mremap(held_.data, held_.capacity, capacity, MREMAP_MAYMOVE));
  } else {
    GrowingBytes mapped;
    Held& next = mapped.held_;
    if (to_file) lengthen(next.file = backing_->open(), capacity);
    const int sharing = to_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    next = {checked(mmap(nullptr, capacity, PROT_READ | PROT_WRITE, sharing, next.file, 0)), held_.size, 0, true,
            next.file};
    madvise(next.data, capacity, MADV_HUGEPAGE);
    std::copy_n(held_.data, held_.size, next.data);
    std::swap(held_, next);
  }
  held_.capacity = capacity;
}

std::shared_ptr<std::byte> GrowingBytes::release() {
  const Held held = std::exchange(held_, {});
  return {held.data, [held](std::byte* /*data*/) { held.free(); }};
}

}  // namespace yoke
