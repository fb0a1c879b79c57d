#pragma once

// Tables that are built on the host and broadcast to functors.

#include <limits>
#include <type_traits>
#include <vector>

#include "yoke/error.hpp"
#include "yoke/keys.hpp"

namespace yoke {
namespace detail {

template <class Bytes, class Starts>
struct StringsView {
  Bytes bytes;
  Starts starts;

  auto size() const { return starts.size() - 1; }
  template <class Index>
  auto operator[](const Index& index) const {
    return bytes.slice(starts[index], starts[index + 1]);
  }
};

template <class Keys, class Slots>
struct LookupView {
  Keys keys;
  Slots slots;  // a key's number, or -1

  auto size() const { return keys.size(); }
  template <class Index>
  auto operator[](const Index& number) const {
    return keys[number];
  }

  /// The number of `key`, which must have the type of the lookup's keys; or -1.
  template <class Context, class Key>
  auto find(const Context& ctx, const Key& key) const {
    return slots[slot_of(ctx, key)];
  }

  template <class Context, class Key>
  auto slot_of(const Context& ctx, const Key& key) const {
    auto slot = ctx.var(yoke::cast<int>(yoke::hash(key) >> 33) & (slots.size() - 1));
    for ([[maybe_unused]] auto probe : ctx.repeat()) {
      auto found = ctx.var(slots[slot] < 0);
      ctx.when(!found, [&] { found = yoke::equal(keys[slots[slot]], key); });
      if (found) break;
      slot = (slot + 1) & (slots.size() - 1);
    }
    return slot;
  }
};

}  // namespace detail

/// A list of strings in one block of memory. Broadcast, it has size() and [], which gives Text.
class Strings {
 public:
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  Text operator[](int index) const { return {bytes_.data() + starts_[index], starts_[index + 1] - starts_[index]}; }

  void push_back(Text text) {
    if (text.size() > std::numeric_limits<int>::max() - starts_.back())
      throw InputError("a list of strings is limited to 2 GiB");
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    starts_.push_back(starts_.back() + text.size());
  }

  template <class Share>
  auto view(const Share& share) const {
    return detail::StringsView<decltype(share(bytes_)), decltype(share(starts_))>{share(bytes_), share(starts_)};
  }

 private:
  std::vector<char> bytes_;
  std::vector<int> starts_{0};
};

/// Numbers distinct keys from 0, in the order in which they are added. K is Text, or a key without Text or rows.
/// Broadcast, it has size(), [] and `find(ctx, key)`.
template <class K>
class Lookup {
  static_assert(std::is_same_v<K, Text> || ir::view_depth<K> == 0, "a Lookup's key is Text, or holds no Text or Row");
  using Keys = std::conditional_t<std::is_same_v<K, Text>, Strings, std::vector<K>>;

 public:
  int size() const { return static_cast<int>(keys_.size()); }
  K operator[](int number) const { return keys_[number]; }

  /// The key's number, or -1.
  int find(const K& key) const { return slots_[slot_of(key)]; }

  /// The key's number, new or not.
  int add(const K& key) {
    if (2 * size() >= std::ssize(slots_)) grow();
    int& number = slots_[slot_of(key)];
    if (number >= 0) return number;
    keys_.push_back(key);
    return number = size() - 1;
  }

  template <class Share>
  auto view(const Share& share) const {
    return detail::LookupView<decltype(share(keys_)), decltype(share(slots_))>{share(keys_), share(slots_)};
  }

 private:
  int slot_of(const K& key) const {
    const detail::LookupView<const Keys&, Row<int>> own{keys_, {slots_.data(), static_cast<int>(slots_.size())}};
    return own.slot_of(NativeContext<void>(nullptr, 0, nullptr), key);
  }

  void grow() {
    if (slots_.size() == 1U << 30) throw InputError("a lookup is limited to 2^29 keys");
    slots_.assign(2 * slots_.size(), -1);
    for (int number = 0; number < size(); ++number) slots_[slot_of(keys_[number])] = number;
  }

  Keys keys_;
  std::vector<int> slots_ = std::vector<int>(16, -1);
};

}  // namespace yoke
