#pragma once

#include <atomic>
#include <vector>

#include "shuffle/budget.hpp"
#include "yoke/source.hpp"

namespace yoke {

/// Records on disk, compressed and checksummed. Thread-safe. It must not outlive its budget.
class SpillFile {
 public:
  struct Frame {
    std::int64_t offset;
    std::int32_t stored_bytes;
    std::uint64_t checksum;
  };
  /// Where some records lie: the frames of their rows, then of their pool.
  struct Extent {
    std::int64_t count;
    std::int64_t pool_bytes;
    std::intptr_t pool_address;
    std::vector<Frame> frames = {};
  };

  SpillFile(Budget& budget, Layout layout);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  const Layout& layout() const { return layout_; }

  /// Writes any records, as extents of about 64 KB, and appends those to `extents`. Throws OutputError.
  void write(const Records& records, std::vector<Extent>& extents);
  /// The records of consecutive extents, together. Throws Error if the file was damaged.
  Records read(std::span<const Extent> extents) const;

 private:
  Extent write_extent(Records records);
  void write_frames(std::span<const std::byte> bytes, std::vector<Frame>& frames);
  void read_frames(std::span<std::byte> bytes, const Frame*& frame) const;

  Budget& budget_;
  Layout layout_;
  int file_;
  std::atomic<std::int64_t> end_ = 0;
};

class SpilledSource final : public Source {
 public:
  SpilledSource(std::shared_ptr<const SpillFile> file, std::vector<SpillFile::Extent> extents, std::int64_t size,
                std::int64_t pool_bytes);

  Records read(std::int64_t first, std::int64_t count) const override;
  bool cached() const override { return true; }

 private:
  std::shared_ptr<const SpillFile> file_;
  std::vector<SpillFile::Extent> extents_;
  std::vector<std::int64_t> starts_{0};  // of each extent, and the end
};

}  // namespace yoke
