#include "shuffle/spill.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include "base/arithmetic.hpp"
#include "base/hash.hpp"
#include "base/views.hpp"

namespace yoke {
namespace {

/// Small, since a merge holds one of each run.
constexpr std::int64_t extent_bytes = 64 << 10;
constexpr std::size_t frame_bytes = 256 << 10;

}  // namespace

SpillFile::SpillFile(Budget& budget, Layout layout)
    : budget_(budget), layout_(std::move(layout)), file_(budget.open_spill_file()) {}

SpillFile::~SpillFile() { close(file_); }

void SpillFile::write(const Records& records, std::vector<Extent>& extents) {
  std::vector<Records> slices;
  for (std::int64_t first = 0, end = 0; first < records.count; first = end) {
    const std::int64_t most =
        std::min(records.count, first + divide_up(extent_bytes, std::max<std::int64_t>(layout_.bytes, 1)));
    end = layout_.views.empty() ? most : first;
    for (std::int64_t bytes = 0; end < most && bytes < extent_bytes; ++end) {
      bytes += layout_.bytes + pooled_bytes(layout_, records.rows.get() + end * layout_.bytes, 1);
    }
    slices.push_back(records.slice(layout_, first, end - first));
  }
  const std::size_t before = extents.size();
  extents.resize(before + slices.size());
  tbb::parallel_for(std::size_t{0}, slices.size(),
                    [&](std::size_t i) { extents[before + i] = write_extent(slices[i]); });
}

SpillFile::Extent SpillFile::write_extent(Records records) {
  records = layout_.views.empty() ? Records{records.rows, records.count} : pack(layout_, records, budget_.backing());
  Extent extent{records.count, std::ssize(records.pool), address_of(records.pool.data())};
  write_frames({records.rows.get(), static_cast<std::size_t>(records.count * layout_.bytes)}, extent.frames);
  write_frames(records.pool, extent.frames);
  return extent;
}

void SpillFile::write_frames(std::span<const std::byte> bytes, std::vector<Frame>& frames) {
  constexpr int acceleration = 4;
  for (std::size_t at = 0; at < bytes.size(); at += frame_bytes) {
    const auto size = static_cast<int>(std::min(frame_bytes, bytes.size() - at));
    const auto stored = std::make_unique_for_overwrite<char[]>(LZ4_compressBound(size));
    const int stored_bytes = LZ4_compress_fast(reinterpret_cast<const char*>(bytes.data() + at), stored.get(), size,
                                               LZ4_compressBound(size), acceleration);
    const Frame& frame = frames.emplace_back(
        Frame{end_.fetch_add(stored_bytes), stored_bytes, hash_bytes(std::string_view(stored.get(), stored_bytes))});
    for (std::int64_t done = 0; done < stored_bytes;) {
      const ssize_t written = pwrite(file_, stored.get() + done, stored_bytes - done, frame.offset + done);
      if (written < 0 && errno != EINTR) {
        throw OutputError(
            fmt::format("cannot spill to {}: {}; choose another spill folder, or give the job more memory",
                        budget_.spill_dir(), std::strerror(errno)));
      }
      done += std::max<ssize_t>(written, 0);
    }
    budget_.spilled_bytes += stored_bytes;
  }
}

void SpillFile::read_frames(std::span<std::byte> bytes, const Frame*& frame) const {
  for (std::size_t at = 0; at < bytes.size(); at += frame_bytes, ++frame) {
    const auto size = static_cast<int>(std::min(frame_bytes, bytes.size() - at));
    const auto stored = std::make_unique_for_overwrite<char[]>(frame->stored_bytes);
    if (pread(file_, stored.get(), frame->stored_bytes, frame->offset) != frame->stored_bytes ||
        hash_bytes(std::string_view(stored.get(), frame->stored_bytes)) != frame->checksum ||
        LZ4_decompress_safe(stored.get(), reinterpret_cast<char*>(bytes.data() + at), frame->stored_bytes, size) !=
            size) {
      throw Error(fmt::format("spilled data did not come back from {} as it was written; check that disk",
                              budget_.spill_dir()));
    }
  }
}

Records SpillFile::read(std::span<const Extent> extents) const {
  std::int64_t count = 0;
  std::int64_t pool_bytes = 0;
  for (const Extent& extent : extents) {
    count += extent.count;
    pool_bytes += round_up(extent.pool_bytes, 8);
  }
  GrowingBytes memory(budget_.backing());
  std::byte* rows = memory.extend(round_up(count * layout_.bytes, 8) + pool_bytes);
  std::byte* pool = rows + round_up(count * layout_.bytes, 8);
  Records records{memory.release(), count, {pool, static_cast<std::size_t>(pool_bytes)}};
  for (const Extent& extent : extents) {
    const Frame* frame = extent.frames.data();
    read_frames({rows, static_cast<std::size_t>(extent.count * layout_.bytes)}, frame);
    read_frames({pool, static_cast<std::size_t>(extent.pool_bytes)}, frame);
    rebase(layout_, rows, extent.count, address_of(pool) - extent.pool_address);
    rows += extent.count * layout_.bytes;
    pool += round_up(extent.pool_bytes, 8);
  }
  return records;
}

SpilledSource::SpilledSource(std::shared_ptr<const SpillFile> file, std::vector<SpillFile::Extent> extents,
                             std::int64_t size, std::int64_t pool_bytes)
    : Source(file->layout(), size, pool_bytes), file_(std::move(file)), extents_(std::move(extents)) {
  for (const auto& extent : extents_) starts_.push_back(starts_.back() + extent.count);
}

Records SpilledSource::read(std::int64_t first, std::int64_t count) const {
  if (count == 0) return {};
  const auto from = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  const auto to = std::ranges::lower_bound(starts_, first + count) - starts_.begin();
  return file_->read(std::span(extents_).subspan(from, to - from)).slice(layout(), first - starts_[from], count);
}

}  // namespace yoke
