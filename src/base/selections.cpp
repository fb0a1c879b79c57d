// Sources that are some of another's records.

#include <fmt/core.h>

#include "base/views.hpp"
#include "yoke/stage.hpp"

namespace yoke {
namespace {

class SliceSource final : public Source {
 public:
  SliceSource(SourcePointer whole, std::int64_t first, std::int64_t count)
      : Source(whole->layout(), count, whole->pool_bytes() / std::max<std::int64_t>(whole->size(), 1) * count),
        whole_(std::move(whole)),
        first_(first) {}

  Records read(std::int64_t first, std::int64_t count) const override { return whole_->read(first_ + first, count); }
  bool in_memory() const override { return whole_->in_memory(); }
  bool cached() const override { return whole_->cached(); }

 private:
  SourcePointer whole_;
  std::int64_t first_;
};

class GatherSource final : public Source {
 public:
  GatherSource(const Source& whole, SourcePointer indices)
      : Source(whole.layout(), indices->size(),
               whole.pool_bytes() / std::max<std::int64_t>(whole.size(), 1) * indices->size()),
        all_(whole.read(0, whole.size())),
        indices_(std::move(indices)) {}

  Records read(std::int64_t first, std::int64_t count) const override {
    const Records wanted = indices_->read(first, count);
    const std::shared_ptr<std::byte> rows = allocate(count * layout().bytes);
    with_size(layout().bytes, [&, to = rows.get()](auto bytes) mutable {
      for (const std::int64_t index : wanted.as<std::int64_t>()) {
        if (index < 0 || index >= all_.count) {
          throw InputError(
              fmt::format("take was given the index {}, but the dataset has {} records", index, all_.count));
        }
        std::memcpy(std::exchange(to, to + bytes), all_.rows.get() + index * bytes, bytes);
      }
    });
    return {{rows.get(), [rows, pool_owner = all_.rows](const std::byte* /*data*/) {}}, count, all_.pool};
  }

 private:
  Records all_;
  SourcePointer indices_;
};

}  // namespace

SourcePointer slice_source(const SourcePointer& source, std::int64_t first, std::int64_t count) {
  if (first < 0 || count < 0 || count > source->size() - first)
    throw UsageError("a slice reaches past the dataset's end");
  return std::make_shared<SliceSource>(source, first, count);
}

SourcePointer gather_source(const SourcePointer& source, const SourcePointer& indices) {
  if (!source->in_memory()) throw UsageError("take needs a dataset in memory: call cache(), within the memory budget");
  return std::make_shared<GatherSource>(*source, indices);
}

}  // namespace yoke
