// Finding where words and cells end, 64 bytes at a time. Compiled for each instruction set and chosen at run time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/marks.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "numeric/marks.hpp"

HWY_BEFORE_NAMESPACE();
namespace yoke::detail {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<std::uint8_t, 64>;

/// A bit for each of 64 bytes that passes `test`.
template <class Test>
HWY_INLINE std::uint64_t bits_where(const std::uint8_t* bytes, const Test& test) {
  const Bytes d;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
    std::uint64_t part = 0;
    hn::StoreMaskBits(d, test(hn::LoadU(d, bytes + i)), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

/// Writes the positions of the bits that `bits_of` gives for each 64 bytes, without a branch on how many there are.
template <class BitsOf>
HWY_INLINE int write_marks(std::string_view text, int* marks, BitsOf bits_of) {
  const hn::CappedTag<int, marks_overrun> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int* next = marks;
  auto positions = hn::Iota(d, 0);
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const std::size_t size = std::min<std::size_t>(64, text.size() - at);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data() + at);
    std::array<std::uint8_t, 64> tail;
    if (size < 64) {
      tail = {};
      bytes = std::copy_n(bytes, size, tail.data()) - size;
    }
    __builtin_prefetch(text.data() + at + 4096);
    std::uint64_t bits = bits_of(bytes) & (~std::uint64_t{0} >> (64 - size));
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += lanes, bits >>= lanes) {
      const std::uint64_t some = bits & ((1U << lanes) - 1);
      hn::StoreU(hn::CompressBits(positions, reinterpret_cast<const std::uint8_t*>(&some)), d, next);
      next += hwy::PopCount(some);
      positions = hn::Add(positions, hn::Set(d, lanes));
    }
  }
  return static_cast<int>(next - marks);
}

struct IsSpace {
  HWY_INLINE hn::Mask<Bytes> operator()(hn::Vec<Bytes> some) const {
    const Bytes d;
    const auto is_control = hn::Lt(hn::Sub(some, hn::Set(d, '\t')), hn::Set(d, '\r' - '\t' + 1));
    return hn::Or(is_control, hn::Eq(some, hn::Set(d, ' ')));
  }
};

struct WordEdges {
  std::uint64_t space_before;

  HWY_INLINE std::uint64_t operator()(const std::uint8_t* bytes) {
    const std::uint64_t spaces = bits_where(bytes, IsSpace());
    return spaces ^ (spaces << 1 | std::exchange(space_before, spaces >> 63));
  }
};

struct CellMarks {
  char separator;

  HWY_INLINE hn::Mask<Bytes> operator()(hn::Vec<Bytes> some) const {
    const Bytes d;
    return hn::Or(hn::Or(hn::Eq(some, hn::Set(d, separator)), hn::Eq(some, hn::Set(d, '"'))),
                  hn::Or(hn::Eq(some, hn::Set(d, '\n')), hn::Eq(some, hn::Set(d, '\r'))));
  }
  HWY_INLINE std::uint64_t operator()(const std::uint8_t* bytes) const { return bits_where(bytes, *this); }
};

int mark_words(std::string_view text, bool starts_in_word, int* edges) {
  return write_marks(text, edges, WordEdges{starts_in_word ? 0U : 1U});
}

int mark_cells(std::string_view text, char separator, int* marks) {
  return write_marks(text, marks, CellMarks{separator});
}

}  // namespace HWY_NAMESPACE
}  // namespace yoke::detail
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke {
namespace detail {

HWY_EXPORT(mark_words);
HWY_EXPORT(mark_cells);

int word_edges(Text text, bool starts_in_word, int* edges) {
  return HWY_DYNAMIC_DISPATCH(mark_words)(text, starts_in_word, edges);
}

}  // namespace detail

int find_cell_marks(std::string_view text, char separator, int* marks) {
  using namespace detail;
  return HWY_DYNAMIC_DISPATCH(mark_cells)(text, separator, marks);
}

}  // namespace yoke
#endif
