#pragma once

// The views inside records, reached through their layout alone.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "yoke/records.hpp"

namespace yoke {

/// The bytes of a yoke::Row.
struct RawView {
  std::byte* data;
  int size;

  /// Whether these bytes are no view, but the short text of a detail::StoredKey.
  bool is_inline() const { return size < 0; }
};

inline RawView view_at(const std::byte* record, const Layout::View& view) {
  RawView raw{};
  std::memcpy(&raw, record + view.offset, sizeof raw);
  return raw;
}

/// The bytes of the elements that the views of `count` records point to.
std::int64_t pooled_bytes(const Layout& layout, const std::byte* rows, std::int64_t count);
/// The same, with the padding that `pack_views` puts between them.
std::int64_t packed_bytes(const Layout& layout, const std::byte* rows, std::int64_t count);
/// Copies those elements to `pool`, which is aligned to 8 bytes, and points the views there.
void pack_views(const Layout& layout, std::byte* rows, std::int64_t count, std::byte* pool);
/// The same into a new pool, which the result owns.
Records with_own_pool(const Layout& layout, const std::shared_ptr<std::byte>& rows, std::int64_t count,
                      const FileBacking* backing = nullptr);

/// Adjusts the views of `count` records to a pool that has moved by `distance` bytes.
void rebase(const Layout& layout, std::byte* rows, std::int64_t count, std::intptr_t distance);

inline std::intptr_t address_of(const std::byte* memory) { return reinterpret_cast<std::intptr_t>(memory); }

/// Calls `use(bytes)`, with a constant where the size is a common one, so that copies of that size are inlined.
template <std::int64_t common = 4, class Use>
void with_size(std::int64_t bytes, Use use) {
  if constexpr (common > 64) {
    use(bytes);
  } else if (bytes == common) {
    use(std::integral_constant<std::int64_t, common>());
  } else {
    with_size<(common + 8) / 8 * 8>(bytes, use);
  }
}

inline void prefetch(std::span<const std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(bytes.data() + at, 0, 2);
}

/// A copy that owns a pool of just what its records point to.
Records pack(const Layout& layout, const Records& records, const FileBacking* backing = nullptr);

}  // namespace yoke
