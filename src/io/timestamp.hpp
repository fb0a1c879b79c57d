#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace yoke::io {

/// The microseconds since 1970 UTC of an ISO 8601 calendar date, with or without a time and an offset. Without an
/// offset it is in UTC. Digits below a microsecond are dropped.
std::optional<std::int64_t> parse_timestamp(std::string_view text);

}  // namespace yoke::io
