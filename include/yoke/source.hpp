#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "yoke/error.hpp"
#include "yoke/records.hpp"

namespace yoke {

/// One pass over an input whose records can only be found from front to back, such as a text file.
///
/// A piece of it goes through three steps, any of which may throw; the job fails with the first error in the order of
/// the input. `next` is called by one thread at a time and should only cut. The Parse that it returns runs in parallel
/// with others. The Finish that this returns runs for one piece at a time, in order, and can count lines.
/// Each piece is combined on its own, so where pieces end must depend on the input alone; about 1 MB is a good size.
class Stream {
 public:
  struct Piece {
    Records records;
    /// How much of the input is behind it, and how much there is (0 if unknown), in any unit.
    std::int64_t done = 0;
    std::int64_t total = 0;
  };
  using Finish = std::function<Piece()>;
  using Parse = std::function<Finish()>;

  virtual ~Stream() = default;

  /// Empty at the end. The stream outlives the functions that it returns.
  virtual Parse next() = 0;
};

/// The records behind a dataset. Any number of threads may read at once.
class Source {
 public:
  static constexpr std::int64_t streamed = -1;

  Source(Layout layout, std::int64_t size, std::int64_t pool_bytes = 0)
      : layout_(std::move(layout)), size_(size), pool_bytes_(pool_bytes) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  const Layout& layout() const { return layout_; }
  /// Or `streamed`, for a source that is read by `open` and not by `read`.
  std::int64_t size() const { return size_; }
  /// What the records' views point to in all, where that is known.
  std::int64_t pool_bytes() const { return pool_bytes_; }

  virtual Records read(std::int64_t first, std::int64_t count) const;
  virtual std::unique_ptr<Stream> open() const;

  /// Whether `read` costs nothing.
  virtual bool in_memory() const { return false; }
  /// Whether the records are stored and never change, so that a device may keep its copy between jobs.
  virtual bool cached() const { return false; }

 private:
  Layout layout_;
  std::int64_t size_;
  std::int64_t pool_bytes_;
};

class MemorySource final : public Source {
 public:
  MemorySource(Layout layout, Records records, bool cached, std::int64_t pool_bytes = 0);

  Records read(std::int64_t first, std::int64_t count) const override { return records_.slice(layout(), first, count); }
  bool in_memory() const override { return true; }
  bool cached() const override { return cached_; }

 private:
  Records records_;
  bool cached_;
};

class GeneratedSource final : public Source {
 public:
  using Fill = std::function<void(std::int64_t first, std::span<std::byte> records)>;

  GeneratedSource(Layout layout, std::int64_t size, Fill fill);

  Records read(std::int64_t first, std::int64_t count) const override;

 private:
  Fill fill_;
};

class StreamSource final : public Source {
 public:
  /// Called for each job that reads the dataset.
  using Open = std::function<std::unique_ptr<Stream>()>;

  StreamSource(Layout layout, Open open) : Source(std::move(layout), streamed), open_(std::move(open)) {}

  std::unique_ptr<Stream> open() const override { return open_(); }

 private:
  Open open_;
};

}  // namespace yoke
