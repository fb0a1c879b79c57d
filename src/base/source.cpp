#include "yoke/source.hpp"

namespace yoke {
namespace {

void check_size(const Layout& layout, std::int64_t size) {
  if (size < 0 || layout.bytes < 0) throw UsageError("a dataset's size cannot be negative");
}

}  // namespace

Records Source::read(std::int64_t /*first*/, std::int64_t /*count*/) const {
  throw UsageError("this dataset can only be read from front to back: call cache() first");
}

std::unique_ptr<Stream> Source::open() const { throw UsageError("this dataset is no stream"); }

MemorySource::MemorySource(Layout layout, Records records, bool cached, std::int64_t pool_bytes)
    : Source(std::move(layout), records.count, pool_bytes), records_(std::move(records)), cached_(cached) {
  check_size(this->layout(), size());
}

GeneratedSource::GeneratedSource(Layout layout, std::int64_t size, Fill fill)
    : Source(std::move(layout), size), fill_(std::move(fill)) {
  check_size(this->layout(), size);
}

Records GeneratedSource::read(std::int64_t first, std::int64_t count) const {
  const auto bytes = static_cast<std::size_t>(count * layout().bytes);
  const std::shared_ptr<std::byte> records = allocate(bytes);
  fill_(first, {records.get(), bytes});
  return {records, count};
}

}  // namespace yoke
