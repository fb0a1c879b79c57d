#pragma once

// The views inside records, reached through their layout alone.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "yoke/source.hpp"

namespace yoke {

/// The bytes of a yoke::Row.
struct RawView {
  const std::byte* data;
  int size;
};

inline RawView view_at(const std::byte* record, const Layout::View& view) {
  RawView raw{};
  std::memcpy(&raw, record + view.offset, sizeof raw);
  return raw;
}

/// The bytes that a record's views point to.
inline std::int64_t pooled_bytes(const Layout& layout, const std::byte* record) {
  std::int64_t bytes = 0;
  for (const auto& view : layout.views) bytes += view_at(record, view).size * view.element_bytes;
  return bytes;
}

/// A copy of `count` records that owns a pool of just what they point to.
Records pack(const Layout& layout, const std::byte* rows, std::int64_t count);

}  // namespace yoke
