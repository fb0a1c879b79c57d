#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "yoke/error.hpp"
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
    std::int64_t element_bytes;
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
        layout.views.push_back({offset, sizeof(typename Leaf::value_type)});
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
  std::shared_ptr<const std::byte> rows;
  /// If not empty, holds every element that their views point to. A device can then read them without a copy.
  std::span<const std::byte> pool = {};

  Records skip(std::int64_t bytes) const { return {{rows, rows.get() + bytes}, pool}; }
};

/// The records behind a dataset. Any number of threads may read at once.
class Source {
 public:
  Source(Layout layout, std::int64_t size) : layout_(std::move(layout)), size_(size) {
    if (size < 0 || layout_.bytes < 0) throw UsageError("a dataset's size cannot be negative");
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  const Layout& layout() const { return layout_; }
  std::int64_t size() const { return size_; }

  virtual Records read(std::int64_t first, std::int64_t count) const = 0;
  /// Whether `read` costs nothing.
  virtual bool in_memory() const { return false; }
  /// Whether the records never change, so that a device may keep its copy between jobs.
  virtual bool cached() const { return false; }

 private:
  Layout layout_;
  std::int64_t size_;
};

class MemorySource final : public Source {
 public:
  MemorySource(Layout layout, std::int64_t size, Records records, bool cached)
      : Source(std::move(layout), size), records_(std::move(records)), cached_(cached) {}

  Records read(std::int64_t first, std::int64_t /*count*/) const override {
    return records_.skip(first * layout().bytes);
  }
  bool in_memory() const override { return true; }
  bool cached() const override { return cached_; }

 private:
  Records records_;
  bool cached_;
};

class GeneratedSource final : public Source {
 public:
  using Fill = std::function<void(std::int64_t first, std::span<std::byte> records)>;

  GeneratedSource(Layout layout, std::int64_t size, Fill fill)
      : Source(std::move(layout), size), fill_(std::move(fill)) {}

  Records read(std::int64_t first, std::int64_t count) const override {
    const auto bytes = static_cast<std::size_t>(count * layout().bytes);
    const std::shared_ptr<std::byte> records = allocate(bytes);
    fill_(first, {records.get(), bytes});
    return {records};
  }

 private:
  Fill fill_;
};

}  // namespace yoke
