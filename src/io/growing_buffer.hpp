#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace yoke::io {

/// Memory for a result of unknown size. It grows by moving pages, never by copying them, and what is not yet filled
/// costs nothing, so the peak stays at the size of the result.
class GrowingBuffer {
 public:
  GrowingBuffer() = default;
  GrowingBuffer(const GrowingBuffer&) = delete;
  GrowingBuffer& operator=(const GrowingBuffer&) = delete;
  ~GrowingBuffer();

  void append(std::span<const std::byte> bytes);

  /// Hands the content over, aligned to a page, and leaves the buffer empty.
  std::shared_ptr<std::byte> release();

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace yoke::io
