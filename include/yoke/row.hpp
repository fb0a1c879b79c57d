#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

namespace yoke {

/// A read-only view of consecutive elements: a dense record, a row of a matrix, or a member of variable length.
template <class T>
class Row {
 public:
  using value_type = T;

  Row() = default;
  Row(const T* data, int size) : data_(data), size_(size) {}

  template <std::convertible_to<std::string_view> String>
    requires std::same_as<T, char>
  Row(const String& string) : Row(std::string_view(string).data(), static_cast<int>(std::string_view(string).size())) {}
  operator std::string_view() const
    requires std::same_as<T, char>
  {
    return {data_, static_cast<std::size_t>(size_)};
  }

  int size() const { return size_; }
  T operator[](std::int64_t index) const { return data_[index]; }
  /// The elements in [begin, end).
  Row slice(int begin, int end) const { return {data_ + begin, end - begin}; }

  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  // Kernels and the runtime read these as bytes, so their order is fixed.
  const T* data_ = nullptr;
  int size_ = 0;
};

/// Bytes of text, in any encoding.
using Text = Row<char>;

/// The non-zero values of a row and their column numbers, in rising order.
template <class T>
struct SparseRow {
  Row<int> indices;
  Row<T> values;
};

}  // namespace yoke
