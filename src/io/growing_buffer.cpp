#include "io/growing_buffer.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>
#include <utility>

namespace yoke::io {

GrowingBuffer::~GrowingBuffer() {
  if (data_ != nullptr) munmap(data_, capacity_);
}

void GrowingBuffer::append(std::span<const std::byte> bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (const std::size_t needed = size_ + bytes.size(); needed > capacity_) {
    const std::size_t capacity = (needed + needed / 2 + huge_page - 1) / huge_page * huge_page;
    void* memory = data_ == nullptr
                       ? mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : mremap(data_, capacity_, capacity, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    // Clearing one huge page takes longer than reading a small file.
    if (capacity > huge_page) madvise(memory, capacity, MADV_HUGEPAGE);
    data_ = static_cast<std::byte*>(memory);
    capacity_ = capacity;
  }
  if (!bytes.empty()) std::memcpy(data_ + size_, bytes.data(), bytes.size());
  size_ += bytes.size();
}

std::shared_ptr<std::byte> GrowingBuffer::release() {
  size_ = 0;
  return {std::exchange(data_, nullptr),
          [capacity = std::exchange(capacity_, 0)](std::byte* data) { munmap(data, capacity); }};
}

}  // namespace yoke::io
