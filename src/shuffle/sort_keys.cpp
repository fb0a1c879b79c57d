#include "shuffle/sort_keys.hpp"

namespace yoke {

void SortKeys::encode(const Records& records, const EncodeKey& encode) {
  bytes_.clear();
  starts_.resize(records.count + 1);
  encode(records, bytes_, starts_.data() + 1);
  std::memset(bytes_.extend(8), 0, 8);
}

std::size_t SortKeys::shared_with(std::string_view start) const {
  for (std::int64_t i = 0; i < size() && !start.empty(); ++i) {
    const std::string_view key = (*this)[i];
    if (!key.starts_with(start)) start = {start.begin(), std::ranges::mismatch(start, key).in1};
  }
  return start.size();
}

void SortKeys::copy_from(const SortKeys& other, std::size_t offset) {
  starts_.resize(other.starts_.size());
  for (std::int64_t i = 0; i <= size(); ++i) starts_[i] = other.starts_[i] - i * static_cast<std::int64_t>(offset);
  bytes_.clear();
  std::byte* bytes = bytes_.extend(starts_.back() + 8);
  for (std::int64_t i = 0; i < size(); ++i) {
    detail::copy_bytes(other[i].data() + offset, other[i].size() - offset, bytes + starts_[i]);
  }
  std::memset(bytes + starts_.back(), 0, 8);
}

}  // namespace yoke
