#pragma once

// A key at the start of a row of the keyed shuffle.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "yoke/keys.hpp"
#include "yoke/records.hpp"

namespace yoke::detail {

/// One step of a hash that is cheaper than yoke::hash, and well mixed only in its high bits.
inline std::uint64_t stir(std::uint64_t hash, std::uint64_t bits) {
  return (std::rotl(hash, 29) ^ bits) * std::uint64_t{0x9e3779b97f4a7c15};
}

template <class K>
class StoredKey {
 public:
  explicit StoredKey(const K& key) : key_(key) {}
  static StoredKey in(const std::byte* row) { return StoredKey(*reinterpret_cast<const K*>(row)); }

  std::uint64_t hash() const { return yoke::hash(key_); }
  std::uint64_t quick_hash() const {
    if constexpr (ir::view_depth<K> > 0) {
      return hash();
    } else {
      std::uint64_t hash = 0;
      ir::for_each_leaf(key_, key_, [&](auto leaf, auto /*same*/) { hash = stir(hash, detail::bits_of(leaf)); });
      return hash;
    }
  }
  /// `row` was written by `store` or `add_to`.
  bool is_in(const std::byte* row) const { return yoke::equal(*reinterpret_cast<const K*>(row), key_); }

  /// Whether it needs nothing from a pool, so that `store` may stand in for `add_to`.
  bool fits_in_row() const { return ir::view_depth<K> == 0; }
  void store(std::byte* row) const { new (row) K(key_); }
  std::byte* add_to(RecordBuffer& rows) const { return rows.add(key_); }

  template <class Use>
  void with_plain(const Use& use) const {
    use(key_);
  }

 private:
  K key_;
};

/// Text of up to 15 bytes lies in the row itself, in place of its view, and is compared as two words. The view's size
/// is then negative. Kernels write only real views.
template <>
class StoredKey<Text> {
 public:
  explicit StoredKey(Text text) {
    const auto size = static_cast<std::uint32_t>(text.size());
    if (size - 1 < most_inline) [[likely]] {
      const auto [low, high] = detail::padded_pieces<2>(text.data(), text.size());
      words_ = {low, std::rotl(high, 32) | (0x80 | size) << 24};
    } else {
      words_ = size == 0 ? Words{0, 0x80U << 24} : Words{reinterpret_cast<std::uint64_t>(text.data()), size};
    }
  }
  static StoredKey in(const std::byte* row) {
    const StoredKey held(words_in(row));
    return held.fits_in_row() ? held : StoredKey(held.view());
  }

  std::uint64_t hash() const {
    if (!fits_in_row()) [[unlikely]]
      return hash_of(view());
    std::uint64_t hash = hash_seed;
    detail::absorb_size(hash, inline_size());
    detail::absorb(hash, std::array{words_.low, std::rotl(words_.high, 32) << 8 >> 8});
    return detail::finish_hash(hash);
  }
  std::uint64_t quick_hash() const { return fits_in_row() ? stir(stir(0, words_.low), words_.high) : hash_of(view()); }
  bool is_in(const std::byte* row) const {
    const Words other = words_in(row);
    if (fits_in_row()) [[likely]]
      return ((other.low ^ words_.low) | (other.high ^ words_.high)) == 0;
    const Text text = StoredKey(other).view();
    return text.size() == view().size() && std::memcmp(text.data(), view().data(), text.size()) == 0;
  }

  bool fits_in_row() const { return view().size() < 0; }
  void store(std::byte* row) const {
    std::memcpy(row, &words_.low, 8);
    std::memcpy(row + 8, &words_.high, 8);
  }
  std::byte* add_to(RecordBuffer& rows) const {
    if (!fits_in_row()) return rows.add(view());
    std::byte* row = rows.extend(1);
    store(row);
    return row;
  }

  template <class Use>
  void with_plain(const Use& use) const {
    const std::array pieces{words_.low, std::rotl(words_.high, 32)};
    use(fits_in_row() ? Text(reinterpret_cast<const char*>(pieces.data()), inline_size()) : view());
  }

 private:
  static_assert(std::endian::native == std::endian::little && sizeof(Text) == 16);
  static constexpr int most_inline = 15;

  struct Words {
    std::uint64_t low;
    std::uint64_t high;
  };

  explicit StoredKey(Words words) : words_(words) {}
  static Words words_in(const std::byte* row) {
    Words words{};
    std::memcpy(&words.low, row, 8);
    std::memcpy(&words.high, row + 8, 8);
    return words;
  }
  [[gnu::noinline]] static std::uint64_t hash_of(Text text) { return yoke::hash(text); }

  Text view() const { return {std::bit_cast<const char*>(words_.low), static_cast<int>(words_.high)}; }
  int inline_size() const { return static_cast<int>(words_.high >> 24) & most_inline; }

  Words words_{};
};

}  // namespace yoke::detail
