#include "yoke/records.hpp"

#include "base/arithmetic.hpp"
#include "base/views.hpp"

namespace yoke {
namespace {

void point(std::byte* record, const Layout::View& view, std::intptr_t address) {
  std::memcpy(record + view.offset, &address, sizeof address);
}

/// Calls `place(record, view, raw, at, bytes)` for each view, with the place in a pool for its elements, and goes on
/// into the elements that it returns. Returns the end of the last.
template <class Byte, class Place>
std::int64_t lay_out_views(const Layout& layout, Byte* rows, std::int64_t count, std::int64_t at, const Place& place) {
  const std::int64_t record_bytes = layout.bytes;
  auto lay_out = [&](Byte* record, const Layout::View& view, std::int64_t element_bytes, bool is_nested) {
    const RawView raw = view_at(record, view);
    if (raw.is_inline()) return;
    if (element_bytes > 1) at = round_up(at, 8);
    Byte* elements = place(record, view, raw, at, raw.size * element_bytes);
    at += raw.size * element_bytes;
    if (is_nested) at = lay_out_views(*view.element, elements, raw.size, at, place);
  };
  if (layout.views.size() == 1 && layout.views.front().element->views.empty()) {
    const Layout::View only{layout.views.front().offset, nullptr};
    const std::int64_t element_bytes = layout.views.front().element->bytes;
    for (std::int64_t i = 0; i < count; ++i) lay_out(rows + i * record_bytes, only, element_bytes, false);
    return at;
  }
  for (std::int64_t i = 0; i < count && !layout.views.empty(); ++i) {
    for (const Layout::View& view : layout.views) {
      lay_out(rows + i * record_bytes, view, view.element->bytes, !view.element->views.empty());
    }
  }
  return at;
}

}  // namespace

std::int64_t packed_bytes(const Layout& layout, const std::byte* rows, std::int64_t count) {
  return lay_out_views(layout, rows, count, 0, [](auto, const auto&, RawView raw, auto, auto) { return raw.data; });
}

void pack_views(const Layout& layout, std::byte* rows, std::int64_t count, std::byte* pool) {
  lay_out_views(layout, rows, count, 0,
                [pool](std::byte* record, const Layout::View& view, RawView raw, std::int64_t at, std::int64_t bytes) {
                  detail::copy_bytes(raw.data, bytes, pool + at);
                  point(record, view, address_of(pool + at));
                  return pool + at;
                });
}

Records with_own_pool(const Layout& layout, const std::shared_ptr<std::byte>& rows, std::int64_t count,
                      const FileBacking* backing) {
  const std::int64_t bytes = packed_bytes(layout, rows.get(), count);
  if (bytes == 0) return {rows, count};
  GrowingBytes memory(backing);
  std::byte* pool = memory.extend(bytes);
  pack_views(layout, rows.get(), count, pool);
  return {{std::make_shared<std::array<std::shared_ptr<std::byte>, 2>>(std::array{rows, memory.release()}), rows.get()},
          count,
          {pool, static_cast<std::size_t>(bytes)}};
}

std::int64_t pooled_bytes(const Layout& layout, const std::byte* rows, std::int64_t count) {
  std::int64_t bytes = 0;
  for (const Layout::View& view : layout.views) {
    const Layout& element = *view.element;
    for (std::int64_t i = 0; i < count; ++i) {
      const RawView raw = view_at(rows + i * layout.bytes, view);
      bytes += std::max(raw.size, 0) * element.bytes;
      if (!element.views.empty()) bytes += pooled_bytes(element, raw.data, raw.size);
    }
  }
  return bytes;
}

void rebase(const Layout& layout, std::byte* rows, std::int64_t count, std::intptr_t distance) {
  for (const Layout::View& view : layout.views) {
    for (std::int64_t i = 0; i < count && distance != 0; ++i) {
      std::byte* record = rows + i * layout.bytes;
      if (view_at(record, view).is_inline()) continue;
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

std::byte* RecordBuffer::extend_pool(std::int64_t bytes) {
  const std::int64_t padding = -pool_.size() & 7;
  reserve(0, padding + bytes);
  return pool_.extend(padding + bytes) + padding;
}

void RecordBuffer::add_rows(const std::byte* rows, std::int64_t count) {
  std::byte* pool = extend_pool(packed_bytes(*layout_, rows, count));
  std::byte* added = extend(count);
  std::copy_n(rows, count * layout_->bytes, added);
  pack_views(*layout_, added, count, pool);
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
