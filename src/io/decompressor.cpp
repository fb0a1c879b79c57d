#include "io/decompressor.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <new>

namespace yoke::io {
namespace {

class Gzip final : public Decompressor {
 public:
  Gzip() {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  const char* decode(std::string_view& input, std::span<char>& output) override {
    if (complete_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = std::min<std::size_t>(input.size(), UINT_MAX);
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = std::min<std::size_t>(output.size(), UINT_MAX);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(reinterpret_cast<const char*>(stream_.next_in) - input.data());
    output = output.subspan(reinterpret_cast<char*>(stream_.next_out) - output.data());
    complete_ = status == Z_STREAM_END;
    if (complete_ || status == Z_OK || status == Z_BUF_ERROR) return nullptr;
    return stream_.msg != nullptr ? stream_.msg : zError(status);
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  const char* decode(std::string_view& input, std::span<char>& output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &to, &from);
    input.remove_prefix(from.pos);
    output = output.subspan(to.pos);
    complete_ = status == 0;
    return ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr;
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::for_data(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return std::make_unique<Gzip>();
  // pzstd opens its files with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) return std::make_unique<Zstd>();
  return nullptr;
}

}  // namespace yoke::io
