#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace yoke {

/// Uninitialised memory, aligned for any OpenCL device. Large blocks ask for huge pages and cost nothing until touched.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

namespace detail {

void* allocate_pages(std::size_t bytes);
void free_pages(void* memory, std::size_t bytes);

template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class Other>
  explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pages(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_pages(memory, count * sizeof(T)); }
  bool operator==(const PageAllocator&) const = default;
};

}  // namespace detail

/// A vector in memory like that of `allocate`. On huge pages, a large one is much quicker to read at random.
template <class T>
using LargeVector = std::vector<T, detail::PageAllocator<T>>;

/// Where bytes go that must be contiguous, but are too many for memory: into a mapped file.
struct FileBacking {
  std::int64_t above_bytes;
  /// Opens a file without a name, for the caller to close.
  std::function<int()> open;
};

/// Uninitialised memory for a result of unknown size. Once it is large it grows by moving pages, not by copying them,
/// and what is not yet filled costs nothing.
class GrowingBytes {
 public:
  /// `backing` must outlive this object, though not what it releases.
  explicit GrowingBytes(const FileBacking* backing = nullptr) : backing_(backing) {}
  GrowingBytes(GrowingBytes&& other) noexcept : backing_(other.backing_), held_(std::exchange(other.held_, {})) {}
  GrowingBytes& operator=(GrowingBytes other) noexcept {
    backing_ = other.backing_;
    std::swap(held_, other.held_);
    return *this;
  }
  ~GrowingBytes() { held_.free(); }

  std::byte* data() const { return held_.data; }
  std::int64_t size() const { return held_.size; }
  bool has_room(std::int64_t bytes) const { return bytes <= held_.capacity - held_.size; }

  /// Makes room for so many more bytes. The data may move.
  void reserve(std::int64_t bytes);
  /// Adds `bytes` bytes, and returns the first.
  std::byte* extend(std::int64_t bytes) {
    if (!has_room(bytes)) reserve(bytes);
    return held_.data + std::exchange(held_.size, held_.size + bytes);
  }
  void clear() { held_.size = 0; }

  /// Hands the content over, aligned to 16 bytes, and leaves this object empty.
  std::shared_ptr<std::byte> release();

 private:
  struct Held {
    std::byte* data = nullptr;
    std::int64_t size = 0;
    std::int64_t capacity = 0;
    bool is_mapped = false;
    int file = -1;

    void free() const;
  };

  const FileBacking* backing_;
  Held held_;
};

}  // namespace yoke
