#include "yoke/records.hpp"

#include "base/views.hpp"

namespace yoke {
namespace {

void point(std::byte* record, const Layout::View& view, std::intptr_t address) {
  std::memcpy(record + view.offset, &address, sizeof address);
}

}  // namespace

std::int64_t pooled_bytes(const Layout& layout, const std::byte* rows, std::int64_t count, int padding) {
  std::int64_t bytes = 0;
  for (const Layout::View& view : layout.views) {
    const Layout& element = *view.element;
    for (std::int64_t i = 0; i < count; ++i) {
      const RawView raw = view_at(rows + i * layout.bytes, view);
      bytes += raw.size * element.bytes + (element.bytes > 1 ? padding : 0);
      if (!element.views.empty()) bytes += pooled_bytes(element, raw.data, raw.size, padding);
    }
  }
  return bytes;
}

void rebase(const Layout& layout, std::byte* rows, std::int64_t count, std::intptr_t distance) {
  for (const Layout::View& view : layout.views) {
    for (std::int64_t i = 0; i < count && distance != 0; ++i) {
      std::byte* record = rows + i * layout.bytes;
      point(record, view, address_of(view_at(record, view).data) + distance);
      const RawView moved = view_at(record, view);
      if (!view.element->views.empty()) rebase(*view.element, moved.data, moved.size, distance);
    }
  }
}

Records pack(const Layout& layout, const Records& records, const FileBacking* backing) {
  RecordBuffer buffer(layout, backing);
  buffer.add_rows(records.rows.get(), records.count);
  return buffer.release();
}

void RecordBuffer::reserve_pool(std::int64_t bytes) {
  const std::intptr_t before = address_of(pool_.data());
  pool_.reserve(bytes);
  rebase(*layout_, rows_.data(), count_, address_of(pool_.data()) - before);
}

void RecordBuffer::reserve(std::int64_t rows, std::int64_t pool_bytes) {
  rows_.reserve(rows * layout_->bytes);
  if (!pool_.has_room(pool_bytes)) reserve_pool(pool_bytes);
}

void RecordBuffer::add_rows(const std::byte* rows, std::int64_t count) {
  reserve(count, yoke::pooled_bytes(*layout_, rows, count, 8));
  std::byte* added = rows_.extend(count * layout_->bytes);
  std::copy_n(rows, count * layout_->bytes, added);
  count_ += count;
  if (!layout_->views.empty()) copy_elements(*layout_, added, count);
}

void RecordBuffer::copy_elements(const Layout& layout, std::byte* rows, std::int64_t count) {
  for (std::byte* record = rows; record != rows + count * layout.bytes; record += layout.bytes) {
    for (const Layout::View& view : layout.views) {
      const Layout& element = *view.element;
      const RawView raw = view_at(record, view);
      std::byte* copy = claim(raw.size, element.bytes);
      detail::copy_bytes(raw.data, raw.size * element.bytes, copy);
      point(record, view, address_of(copy));
      if (!element.views.empty()) copy_elements(element, copy, raw.size);
    }
  }
}

Records RecordBuffer::view() const {
  return {{std::shared_ptr<void>(), rows_.data()}, count_, {pool_.data(), static_cast<std::size_t>(pool_.size())}};
}

Records RecordBuffer::release() {
  Records records = view();
  const auto both =
      std::make_shared<std::array<std::shared_ptr<std::byte>, 2>>(std::array{rows_.release(), pool_.release()});
  records.rows = {both, both->front().get()};
  count_ = 0;
  return records;
}

void RecordBuffer::clear() {
  rows_.clear();
  pool_.clear();
  count_ = 0;
}

}  // namespace yoke
