#include "io/npy.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "io/limits.hpp"
#include "io/text.hpp"

namespace yoke::io {
namespace {

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -size : size;
  }
};

/// Calls `use` with a value of the array's item type. Returns false if Yoke has no such type.
template <class Use>
bool with_item_type(const NpyArray& array, Use use) {
  const auto any_of = [&](auto... items) {
    return ((std::cmp_equal(sizeof items, array.item_bytes) && (use(items), true)) || ...);
  };
  switch (array.kind) {
    case 'f':
      return any_of(Half{}, float{}, double{});
    case 'i':
      return any_of(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    case 'u':
    case 'b':
      return any_of(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
    default:
      return false;
  }
}

/// Reads the Python dictionary that describes the array.
class Description {
 public:
  explicit Description(ByteSource& source) : name_(source.name()) {
    const std::string start(source.peek(npy_magic.size() + 2));
    if (!start.starts_with(npy_magic)) refuse("is not a NumPy file; check --format");
    const std::size_t size_bytes = start.ends_with(std::string_view("\1\0", 2)) ? 2 : 4;
    std::size_t size = 0;
    for (int shift = 0; const unsigned char byte : source.peek(start.size() + size_bytes).substr(start.size())) {
      size |= std::size_t{byte} << std::exchange(shift, shift + 8);
    }
    if (size > 1 << 20) refuse_as_damaged();
    bytes_ = start.size() + size_bytes + size;
    if (source.peek(bytes_).size() < bytes_) refuse_as_damaged();
    text_ = source.peek(bytes_).substr(bytes_ - size);
  }

  std::size_t bytes() const { return bytes_; }

  /// The text after `key` and its colon.
  std::string_view value(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string::npos) refuse_as_damaged();
    return trim(std::string_view(text_).substr(colon + 1));
  }

  std::vector<std::int64_t> shape() const {
    std::string_view rest = value("shape");
    std::vector<std::int64_t> sizes;
    while (true) {
      rest.remove_prefix(std::min(rest.find_first_not_of("(, L"), rest.size()));
      if (rest.starts_with(')')) return sizes;
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), sizes.emplace_back());
      if (error != std::errc{} || sizes.back() < 0) refuse_as_damaged();
      rest.remove_prefix(end - rest.data());
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const { throw InputError(fmt::format("{} {}", name_, cause)); }
  [[noreturn]] void refuse_as_damaged() const { refuse("has a damaged NumPy header; save or copy it again"); }

 private:
  const std::string& name_;
  std::string text_;
  std::size_t bytes_ = 0;
};

}  // namespace

void NpyArray::decode(const char* items, std::span<double> values) const {
  with_item_type(*this, [&]<class Item>(Item) {
    const auto convert = [&](auto order_bytes) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        std::array<char, sizeof(Item)> bytes;
        std::memcpy(bytes.data(), items + i * sizeof(Item), sizeof(Item));
        order_bytes(bytes);
        values[i] = static_cast<double>(std::bit_cast<Item>(bytes));
      }
    };
    if (byte_swapped) return convert(std::ranges::reverse);
    convert([](auto&) {});
  });
}

NpyArray peek_npy_header(ByteSource& source) {
  const Description description(source);
  NpyArray array{.header_bytes = description.bytes()};
  array.column_major = description.value("fortran_order").starts_with("True");

  std::string_view type = description.value("descr");  // such as '<f4'
  type = type.substr(0, type.find(','));
  if (type.size() == 5) {
    array.byte_swapped = type[1] == (std::endian::native == std::endian::little ? '>' : '<');
    array.kind = type[2];
    array.item_bytes = type[3] - '0';
  }
  if (!with_item_type(array, [](auto) {})) description.refuse("does not hold plain numbers; save array.astype(float)");

  const std::vector<std::int64_t> shape = description.shape();
  if (shape.empty() || shape.size() > 2) {
    description.refuse(fmt::format("has {} dimensions, not 1 or 2; save array.reshape(rows, -1)", shape.size()));
  }
  const std::int64_t columns = shape.size() == 2 ? shape[1] : 1;
  if (columns > max_columns) description.refuse(fmt::format("has {} columns; the limit is {}", columns, max_columns));
  array.rows = shape[0];
  array.columns = static_cast<int>(columns);

  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(array.rows, columns * array.item_bytes, &bytes)) description.refuse_as_damaged();
  return array;
}

}  // namespace yoke::io
