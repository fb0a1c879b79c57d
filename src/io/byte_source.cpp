#include "io/byte_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <system_error>
#include <utility>

#include "base/arithmetic.hpp"
#include "io/decompressor.hpp"
#include "yoke/error.hpp"

namespace yoke::io {
namespace {

/// The least that is read from a stream at a time. A file no larger is read, not mapped, which is quicker.
constexpr std::size_t block_size = 64 << 10;

/// Touching one byte of a mapped file may bring in this much around it, so pages are dropped in such blocks.
constexpr std::int64_t fault_reach = 2 << 20;

}  // namespace

/// An open file, read in order and decompressed where needed.
class ByteSource::Stream {
 public:
  explicit Stream(const std::string& path)
      : name_(source_name(path)),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_with_errno();
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { close(descriptor_); }

  /// Looks at the first bytes. Returns the whole content if it is best mapped, and otherwise nothing.
  Bytes start() {
    read_block();
    decompressor_ = Decompressor::for_data(stored_);
    struct stat file {};
    if (decompressor_ || fstat(descriptor_, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size <= position_)
      return {};
    // The shell may have read a part of standard input already.
    const auto offset = static_cast<std::size_t>(lseek(descriptor_, 0, SEEK_CUR) - position_);
    const auto size = static_cast<std::size_t>(file.st_size);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (memory == MAP_FAILED) return {};
    return {std::string_view(static_cast<const char*>(memory), size).substr(offset),
            std::shared_ptr<void>(memory, [size](void* start) { munmap(start, size); })};
  }

  /// Fills `output`, unless the content ends first. Returns the number of bytes.
  std::size_t read(std::span<char> output) {
    const std::size_t wanted = output.size();
    while (!output.empty() && !ended_) {
      if (stored_.empty()) read_block();
      if (decompressor_) {
        decode(output);
      } else {
        const std::size_t copied = stored_.copy(output.data(), output.size());
        stored_.remove_prefix(copied);
        output = output.subspan(copied);
        ended_ = copied == 0;
      }
    }
    return wanted - output.size();
  }

  /// Leaves the position alone.
  void read_at(std::size_t offset, std::span<char> output) const {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, output.data(), output.size(), static_cast<off_t>(offset)));
    if (count < 0) fail_with_errno();
    if (count < std::ssize(output)) fail("it has become shorter while it was read");
  }

  bool has_ended() const { return ended_; }
  std::int64_t position() const { return position_; }

 private:
  void read_block() {
    std::size_t size = 0;
    while (size < block_size && !drained_) {
      const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, block_.get() + size, block_size - size));
      if (count < 0) fail_with_errno();
      drained_ = count == 0;
      size += count;
    }
    stored_ = {block_.get(), size};
    position_ += std::ssize(stored_);
  }

  void decode(std::span<char>& output) {
    const bool starved = stored_.empty();
    ended_ = starved && decompressor_->is_complete();
    if (ended_) return;
    const std::size_t room = output.size();
    if (const char* cause = decompressor_->decode(stored_, output)) {
      fail(fmt::format("its compressed data is damaged ({}); copy it again", cause));
    }
    if (starved && output.size() == room && !decompressor_->is_complete()) {
      fail("its compressed data is cut short; copy it again");
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("cannot read {}: {}", name_, cause));
  }
  [[noreturn]] void fail_with_errno() const { fail(std::generic_category().message(errno)); }

  std::string name_;
  std::unique_ptr<char[]> block_ = std::make_unique_for_overwrite<char[]>(block_size);
  int descriptor_;
  std::unique_ptr<Decompressor> decompressor_;
  std::string_view stored_;  // the part of the block that is not used yet
  std::int64_t position_ = 0;
  bool drained_ = false;  // the descriptor has no more
  bool ended_ = false;    // nor have the block and the decompressor
};

ByteSource::ByteSource(const std::string& path)
    : name_(source_name(path)),
      stream_(std::make_shared<Stream>(path)),
      unread_(stream_->start()),
      is_mapped_(unread_.owner != nullptr) {}

ByteSource::~ByteSource() = default;

std::string_view ByteSource::peek(std::size_t size) {
  while (unread_.view.size() < size && !is_mapped_ && !stream_->has_ended()) buffer_more(size);
  return unread_.view.substr(0, size);
}

Bytes ByteSource::take(std::size_t size) {
  const std::string_view view = peek(size);
  unread_.view.remove_prefix(view.size());
  taken_ += view.size();
  return {view, is_mapped_ ? keep_resident(view) : unread_.owner};
}

ByteSource::Fetch ByteSource::take_for_fetching(std::size_t size) {
  const Bytes taken = take(size);
  if (!is_mapped_)
    return [taken](std::size_t offset, std::span<char> bytes) { taken.view.copy(bytes.data(), bytes.size(), offset); };
  const std::size_t start = taken.view.data() - static_cast<const char*>(unread_.owner.get());
  return [file = stream_, start](std::size_t offset, std::span<char> bytes) { file->read_at(start + offset, bytes); };
}

/// The pages of a stretch leave the process once nothing that was taken from it lives.
std::shared_ptr<const void> ByteSource::keep_resident(std::string_view taken) {
  const auto* mapping = static_cast<const char*>(unread_.owner.get());
  const char* first = resident_.owner ? resident_.view.end() : mapping;
  if (taken.end() <= first) return resident_.owner;
  const auto blocks = round_up(taken.end() - mapping, fault_reach);
  const std::string_view stretch(first, mapping + std::min<std::int64_t>(blocks, unread_.view.end() - mapping));
  // A file that is not in the page cache arrives while earlier pieces are parsed.
  constexpr std::size_t ahead = 4 * fault_reach;
  std::string_view wanted = std::string_view(first, unread_.view.end()).substr(0, stretch.size() + ahead);
  if (resident_.owner) wanted.remove_prefix(std::min(ahead, wanted.size()));
  madvise(const_cast<char*>(wanted.data()), wanted.size(), MADV_WILLNEED);
  const auto drop = [size = stretch.size(), mapped = unread_.owner](char* pages) {
    madvise(pages, size, MADV_DONTNEED);
  };
  const Bytes before = std::exchange(resident_, {stretch, std::shared_ptr<char>(const_cast<char*>(first), drop)});
  return std::make_shared<std::array<std::shared_ptr<const void>, 2>>(std::array{before.owner, resident_.owner});
}

std::int64_t ByteSource::position() const {
  return is_mapped_ ? static_cast<std::int64_t>(taken_) : stream_->position();
}

void ByteSource::buffer_more(std::size_t wanted) {
  // A new buffer each time, since taken bytes may still point into the old one.
  const std::size_t justified = 4 * std::max(taken_ + unread_.view.size(), block_size);
  const std::size_t capacity = std::clamp(wanted, block_size, justified);
  std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(capacity);
  std::size_t size = unread_.view.copy(buffer.get(), capacity);
  size += stream_->read({buffer.get() + size, capacity - size});
  unread_ = {{buffer.get(), size}, buffer};
}

}  // namespace yoke::io
