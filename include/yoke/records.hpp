#pragma once

// Records as bytes: fixed-size rows, and a pool for the elements of their Text and Row members.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "yoke/ir/structure.hpp"
#include "yoke/memory.hpp"

namespace yoke {

/// Where the leaves of a record lie in its bytes.
struct Layout {
  struct Scalar {
    std::int64_t offset;
    ir::Type type;
    std::int64_t count = 1;
  };
  struct View {
    std::int64_t offset;
    std::shared_ptr<const Layout> element;
  };

  std::int64_t bytes = 0;
  std::vector<Scalar> scalars = {};
  std::vector<View> views = {};

  template <class T>
  static Layout of() {
    Layout layout{sizeof(T)};
    const T sample{};
    ir::for_each_offset<T>(sample, [&]<class Leaf>(const Leaf&, std::int64_t offset) {
      if constexpr (ir::View<Leaf>) {
        layout.views.push_back({offset, std::make_shared<Layout>(of<typename Leaf::value_type>())});
      } else {
        layout.scalars.push_back({offset, ir::type_of<Leaf>()});
      }
    });
    return layout;
  }

  template <class T>
  static Layout of_row(int columns) {
    return {columns * std::int64_t{sizeof(T)}, {{0, ir::type_of<T>(), columns}}};
  }
};

/// Consecutive records in host memory.
struct Records {
  /// Also keeps alive whatever their views point to.
  std::shared_ptr<const std::byte> rows = nullptr;
  std::int64_t count = 0;
  /// If not empty, holds every element that their views point to. A device can then read them without a copy.
  std::span<const std::byte> pool = {};

  Records slice(const Layout& layout, std::int64_t first, std::int64_t size) const {
    return {{rows, rows.get() + first * layout.bytes}, size, pool};
  }
  template <class R>
  std::span<const R> as() const {
    return {reinterpret_cast<const R*>(rows.get()), static_cast<std::size_t>(count)};
  }
};

namespace detail {

/// memcpy, without a call for the few bytes that most keys have.
inline void copy_bytes(const void* from, std::size_t bytes, void* to) {
  if (bytes >= 4 && bytes <= 12) {
    for (const std::size_t at : {std::size_t{0}, bytes / 2 - 2, bytes - 4}) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, 4);
    }
  } else if (bytes >= 16 && bytes <= 64) {
    for (const std::size_t at : {0, 16, 32, 48}) {
      const std::size_t within = std::min(at, bytes - 16);
      std::memcpy(static_cast<char*>(to) + within, static_cast<const char*>(from) + within, 16);
    }
  } else if (bytes > 0) {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace detail

/// Collects records, with copies of whatever their views point to. Adding may move them all.
class RecordBuffer {
 public:
  /// `layout` and `backing` must outlive the buffer, though not what it releases.
  explicit RecordBuffer(const Layout& layout, const FileBacking* backing = nullptr)
      : layout_(&layout), rows_(backing), pool_(backing) {}

  std::int64_t count() const { return count_; }
  std::int64_t bytes() const { return rows_.size() + pool_.size(); }
  std::byte* row(std::int64_t index) const { return rows_.data() + index * layout_->bytes; }

  /// Adds a row that starts with a copy of `record`, and returns it. Any rest of the row is the caller's to fill.
  /// The record's views must not point into this buffer.
  template <class R>
  std::byte* add(const R& record) {
    if constexpr (ir::view_depth<R> > 0) {
      if (const std::int64_t bytes = pooled_bytes(record); !pool_.has_room(bytes)) reserve_pool(bytes);
    }
    std::byte* added = extend(1);
    R* copy = new (added) R(record);
    if constexpr (ir::view_depth<R> > 0) copy_elements(*copy);
    return added;
  }

  /// Adds `count` rows for the caller to fill, and returns the first.
  std::byte* extend(std::int64_t count) {
    std::byte* added = rows_.extend(count * layout_->bytes);
    count_ += count;
    return added;
  }
  /// The same for the pool, aligned to 8 bytes. Call it before adding the rows that will point there.
  std::byte* extend_pool(std::int64_t bytes);

  /// Adds `count` rows of the buffer's layout.
  void add_rows(const std::byte* rows, std::int64_t count);
  void reserve(std::int64_t rows, std::int64_t pool_bytes);

  /// The records so far, valid until the buffer changes.
  Records view() const;
  /// Hands the records over, and leaves the buffer empty.
  Records release();
  /// Keeps the memory.
  void clear();

 private:
  /// At most; elements are aligned to 8 bytes, unless they are bytes.
  template <class R>
  static std::int64_t pooled_bytes(const R& record) {
    std::int64_t bytes = 0;
    ir::for_each_view(record, [&]<class T>(const Row<T>& view) {
      bytes += view.size() * std::int64_t{sizeof(T)} + 8;
      if constexpr (ir::view_depth<T> > 0) {
        for (const T& element : view) bytes += pooled_bytes(element);
      }
    });
    return bytes;
  }

  template <class R>
  void copy_elements(R& record) {
    ir::for_each_view(record, [&]<class T>(Row<T>& view) {
      T* elements = reinterpret_cast<T*>(claim(view.size(), sizeof(T)));
      detail::copy_bytes(view.data(), view.size() * sizeof(T), elements);
      view = {elements, view.size()};
      if constexpr (ir::view_depth<T> > 0) {
        for (T& element : std::span(elements, view.size())) copy_elements(element);
      }
    });
  }

  std::byte* claim(std::int64_t count, std::int64_t element_bytes) {
    if (element_bytes > 1) pool_.extend(-pool_.size() & 7);
    return pool_.extend(count * element_bytes);
  }
  void reserve_pool(std::int64_t bytes);

  const Layout* layout_;
  GrowingBytes rows_;
  GrowingBytes pool_;
  std::int64_t count_ = 0;
};

}  // namespace yoke
