#include "io/decompressor.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <new>

namespace yoke::io {
namespace {

class Gzip final : public Decompressor {
 public:
  Gzip() {
    isal_inflate_init(&state_);
    complete_ = true;
  }

  const char* decode(std::string_view& input, std::span<char>& output) override {
    if (complete_) {
      if (!input.starts_with('\x1f')) return cause(ISAL_INVALID_WRAPPER);
      begin_member();
    }
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = std::min<std::size_t>(input.size(), INT_MAX);
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = std::min<std::size_t>(output.size(), INT_MAX);
    // Left to read a header itself, ISA-L loses its place in one that spans two inputs.
    int status = in_header_ ? isal_read_gzip_header(&state_, &header_) : ISAL_DECOMP_OK;
    in_header_ = status != ISAL_DECOMP_OK;
    if (!in_header_) status = isal_inflate(&state_);
    input.remove_prefix(reinterpret_cast<const char*>(state_.next_in) - input.data());
    output = output.subspan(reinterpret_cast<char*>(state_.next_out) - output.data());
    complete_ = state_.block_state == ISAL_BLOCK_FINISH;
    return status < 0 ? cause(status) : nullptr;
  }

 private:
  static const char* cause(int status) {
    if (status == ISAL_INCORRECT_CHECKSUM) return "wrong checksum";
    return status == ISAL_INVALID_WRAPPER || status == ISAL_UNSUPPORTED_METHOD ? "invalid header" : "invalid block";
  }

  void begin_member() {
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    in_header_ = true;
    complete_ = false;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = false;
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
