#pragma once

// Bringing the values of each key together, by sorting.

#include <limits>
#include <utility>

#include "yoke/collector.hpp"
#include "yoke/dataset.hpp"

namespace yoke {

/// A record for each key, in the order of the keys, with the Row of its values in the order of `order(value)`, a sort
/// key. To reduce over all of a key's values, map or transform the result.
template <class K, class V, class Order>
Dataset<KeyValue<K, Row<V>>> group_by_key(const Dataset<KeyValue<K, V>>& pairs, const Order& order) {
  using Group = KeyValue<K, Row<V>>;
  const Layout key_layout = Layout::of<K>();
  const Layout value_layout = Layout::of<V>();
  Collector groups(budget_of(*pairs.runtime()), Layout::of<Group>());
  RecordBuffer key(key_layout);
  RecordBuffer values(value_layout, groups.backing());
  auto open_key = [&]() -> const K& { return *reinterpret_cast<const K*>(key.row(0)); };
  auto close_group = [&] {
    if (values.count() > std::numeric_limits<int>::max()) throw InputError("a key has over 2^31 - 1 values");
    groups.add(Group{open_key(), {reinterpret_cast<const V*>(values.row(0)), static_cast<int>(values.count())}});
    key.clear();
    values.clear();
  };
  pairs.sort_by([&](const KeyValue<K, V>& pair) { return std::pair(pair.key, order(pair.value)); })
      .for_each([&](const KeyValue<K, V>& pair) {
        if (key.count() > 0 && !yoke::equal(open_key(), pair.key)) close_group();
        if (key.count() == 0) key.add(pair.key);
        values.add(pair.value);
      });
  if (key.count() > 0) close_group();
  return {pairs.runtime(), groups.finish()};
}

/// The same, with each key's values in the order that they had.
template <class K, class V>
Dataset<KeyValue<K, Row<V>>> group_by_key(const Dataset<KeyValue<K, V>>& pairs) {
  return yoke::group_by_key(pairs, [](const V& /*value*/) { return std::tuple(); });
}

template <class K, class A, class B>
struct Joined {
  K key;
  A left;
  B right;
};

/// A record for each left and right pair with equal keys: in the order of the keys, then of the left, then of the
/// right. Where one side is small, it is faster to broadcast it with a yoke::Lookup.
template <class K, class A, class B>
Dataset<Joined<K, A, B>> join(const Dataset<KeyValue<K, A>>& left, const Dataset<KeyValue<K, B>>& right) {
  using Group = KeyValue<K, Row<B>>;
  constexpr std::int64_t window_groups = 4096;
  const SourcePointer groups = yoke::group_by_key(right).source();
  Records window;
  std::int64_t at = 0;
  std::string group_order;
  auto group = [&]() -> const Group& { return window.as<Group>()[at % window_groups]; };
  auto load_group = [&] {
    if (at == groups->size()) return;
    if (at % window_groups == 0) window = groups->read(at, std::min(window_groups, groups->size() - at));
    group_order.clear();
    detail::encode_order(group().key, group_order);
  };
  load_group();

  Collector joined(budget_of(*left.runtime()), Layout::of<Joined<K, A, B>>());
  std::string order;
  left.sort_by([](const KeyValue<K, A>& pair) { return pair.key; }).for_each([&](const KeyValue<K, A>& pair) {
    order.clear();
    detail::encode_order(pair.key, order);
    for (; at < groups->size() && group_order < order; load_group()) ++at;
    if (at == groups->size() || group_order != order) return;
    for (const B& value : group().value) joined.add(Joined<K, A, B>{pair.key, pair.value, value});
  });
  return {left.runtime(), joined.finish()};
}

}  // namespace yoke
