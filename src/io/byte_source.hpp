#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace yoke::io {

/// Bytes that stay valid while `owner` lives. Their memory is given back when the last copy of it dies.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// How messages refer to `path`.
inline std::string source_name(const std::string& path) { return path == "-" ? "standard input" : path; }

/// The content of one file, pipe or "-" (standard input), from front to back. gzip and zstd are known by their first
/// bytes and decompressed. A plain file is mapped, not copied. Failures throw InputError. Not thread-safe.
class ByteSource {
 public:
  explicit ByteSource(const std::string& path);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  /// The next `size` bytes, or all that are left, without consuming them. Valid until the next call of `peek` or
  /// `take`. Memory grows with the bytes that really arrive, so `size` may come from an untrusted header.
  std::string_view peek(std::size_t size);

  /// As `peek`, but consumes the bytes.
  Bytes take(std::size_t size);

  /// Copies the bytes at an offset, from any thread.
  using Fetch = std::function<void(std::size_t offset, std::span<char> bytes)>;
  /// As `take`, for bytes that will be read in any order. Those of a plain file never become resident.
  Fetch take_for_fetching(std::size_t size);

  /// Whether a peek costs nothing, however far it reaches.
  bool is_mapped() const { return is_mapped_; }

  /// How messages refer to this input.
  const std::string& name() const { return name_; }

  /// The bytes consumed so far, counted as they are stored: before decompression.
  std::int64_t position() const;

 private:
  class Stream;

  void buffer_more(std::size_t wanted);
  std::shared_ptr<const void> keep_resident(std::string_view taken);

  std::string name_;
  std::shared_ptr<Stream> stream_;
  Bytes unread_;
  bool is_mapped_;
  std::size_t taken_ = 0;
  Bytes resident_;  // the last stretch of the mapping that was taken from
};

}  // namespace yoke::io
