#pragma once

#include <xxhash.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace yoke {

/// The same in every process, so fit for names and checksums on disk.
inline std::uint64_t hash_bytes(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
inline std::uint64_t hash_bytes(std::string_view text) { return hash_bytes(std::as_bytes(std::span(text))); }

}  // namespace yoke
