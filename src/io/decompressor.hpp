#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace yoke::io {

/// Decodes a compressed stream piece by piece. Streams that follow one another decode as one.
class Decompressor {
 public:
  /// The decoder for data whose first four bytes are `start`; null unless that is gzip or zstd.
  static std::unique_ptr<Decompressor> for_data(std::string_view start);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Advances `input` past what it used and `output` past what it filled. Returns why it could not, or null.
  virtual const char* decode(std::string_view& input, std::span<char>& output) = 0;

  /// Whether the data may end here. If it ends elsewhere, it was cut short.
  bool is_complete() const { return complete_; }

 protected:
  bool complete_ = false;
};

}  // namespace yoke::io
