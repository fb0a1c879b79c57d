#include "yoke/detail/key_table.hpp"

#include "base/arithmetic.hpp"
#include "base/views.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {

void KeyTable::empty_index(std::int64_t keys) {
  if (keys > 1 << 30) throw InputError("a partition holds over 2^30 distinct keys");
  buckets_.assign(std::max<std::int64_t>(power_of_two_above(keys) / 2, 16), Bucket{});
}

void KeyTable::reset(std::int64_t keys) {
  rows.clear();
  empty_index(keys);
}

void KeyTable::prefetch() const {
  yoke::prefetch({rows.row(0), rows.row(rows.count())});
  yoke::prefetch(rows.view().pool);
  yoke::prefetch(std::as_bytes(std::span(buckets_)));
}

}  // namespace yoke::detail
