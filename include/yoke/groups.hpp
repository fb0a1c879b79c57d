#pragma once

// Bringing the values of each key together, by sorting.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "yoke/collector.hpp"
#include "yoke/dataset.hpp"

namespace yoke {

template <class K, class A, class B>
struct Joined {
  K key;
  A left;
  B right;
};

namespace detail {

/// Stores the groups of pairs that come in runs, in the order of their keys.
template <class K, class V>
class Grouper {
 public:
  using Group = KeyValue<K, Row<V>>;

  explicit Grouper(Budget& budget) : groups_(budget, group_layout_), values_(value_layout_, groups_.backing()) {}

  /// As a yoke::Prepare. A run's first and last groups may go on in its neighbours.
  std::function<void()> prepare(const Records& run) {
    const auto own = std::make_shared<Own>(Own{run});
    V* next = reinterpret_cast<V*>(own->values.extend(run.count * std::int64_t{sizeof(V)}));
    const std::span pairs = run.as<KeyValue<K, V>>();
    for (auto pair = pairs.begin(); pair != pairs.end();) {
      const K key = pair->key;
      const V* first = next;
      do {
        new (next++) V(pair->value);
      } while (++pair != pairs.end() && yoke::equal(pair->key, key));
      own->groups.push_back({key, {first, static_cast<int>(next - first)}});
    }
    return [this, own] {
      open(own->groups.front());
      if (own->groups.size() == 1) return;
      close();
      groups_.adopt({{own, reinterpret_cast<const std::byte*>(own->groups.data() + 1)}, std::ssize(own->groups) - 2});
      open(own->groups.back());
    };
  }

  SourcePointer finish() {
    close();
    return groups_.finish();
  }

 private:
  /// Groups, with all that they point to.
  struct Own {
    Records keys;
    Records closed_values = {};
    GrowingBytes values = GrowingBytes();
    LargeVector<Group> groups = {};
  };

  const K& open_key() const { return *reinterpret_cast<const K*>(key_.row(0)); }

  void open(const Group& part) {
    if (key_.count() > 0 && !yoke::equal(open_key(), part.key)) close();
    if (key_.count() == 0) key_.add(part.key);
    values_.add_rows(reinterpret_cast<const std::byte*>(part.value.data()), part.value.size());
  }

  void close() {
    if (key_.count() == 0) return;
    if (values_.count() > std::numeric_limits<int>::max()) throw InputError("a key has over 2^31 - 1 values");
    const Group group{open_key(), {reinterpret_cast<const V*>(values_.row(0)), static_cast<int>(values_.count())}};
    const auto own = std::make_shared<Own>(Own{key_.release(), values_.release(), GrowingBytes(), {group}});
    groups_.adopt({{own, reinterpret_cast<const std::byte*>(own->groups.data())}, 1});
  }

  Layout group_layout_ = Layout::of<Group>();
  Layout key_layout_ = Layout::of<K>();
  Layout value_layout_ = Layout::of<V>();
  Collector groups_;
  /// Of the group that is open.
  RecordBuffer key_{key_layout_};
  RecordBuffer values_;
};

/// Finds keys, in their order, among groups in that order.
template <class K, class V>
class GroupCursor {
 public:
  using Group = KeyValue<K, Row<V>>;

  explicit GroupCursor(const Source& groups) : groups_(groups) {}

  /// None if it has no group. They last until the next call.
  Row<V> values_of(const K& key) {
    for (;;) {
      if (!window_.empty() && yoke::equal(window_.front().key, key)) return window_.front().value;
      if (!window_.empty() && skip_to(key)) {
        return yoke::equal(window_.front().key, key) ? window_.front().value : Row<V>();
      }
      if (read_ == groups_.size()) return {};
      held_ = groups_.read(read_, std::min(groups_.size() - read_, groups_.in_memory() ? groups_.size() : 4096));
      read_ += held_.count;
      window_ = held_.as<Group>();
    }
  }

 private:
  /// Drops the groups before `key`, in growing steps. Returns whether any is left.
  bool skip_to(const K& key) {
    if (window_.size() > 1 && yoke::equal(window_[1].key, key)) {
      window_ = window_.subspan(1);
      return true;
    }
    auto is_before = [&](const Group& group) {
      if constexpr (std::is_integral_v<K>) {
        return group.key < key;
      } else {
        return encoded(group.key, other_) < encoded(key, wanted_);
      }
    };
    std::size_t step = 1;
    for (; step <= window_.size() && is_before(window_[step - 1]); step *= 2) window_ = window_.subspan(step);
    const auto end = window_.begin() + std::min(step - 1, window_.size());
    window_ = {std::partition_point(window_.begin(), end, is_before), window_.end()};
    return !window_.empty();
  }

  static std::string_view encoded(const K& key, GrowingBytes& bytes) {
    bytes.clear();
    detail::encode_order(key, bytes);
    return {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())};
  }

  const Source& groups_;
  std::int64_t read_ = 0;
  Records held_;
  std::span<const Group> window_;
  GrowingBytes wanted_;
  GrowingBytes other_;
};

/// Adds the joined records of `pairs` to `joined` while `has_room()`, and drops the pairs that it is done with.
/// `matched` counts the records of the first pair that are already added.
template <class K, class A, class B, class Buffer, class HasRoom>
void match(std::span<const KeyValue<K, A>>& pairs, int& matched, GroupCursor<K, B>& cursor, Buffer& joined,
           const HasRoom& has_room) {
  for (; !pairs.empty(); pairs = pairs.subspan(1), matched = 0) {
    const auto& [key, value] = pairs.front();
    for (const Row<B> values = cursor.values_of(key); matched < values.size(); ++matched) {
      if (!has_room()) return;
      joined.add(Joined<K, A, B>{key, value, values[matched]});
    }
  }
}

/// Hands the pairs to `prepare` as `scan` does, in the order of their keys and then of `order(value)`.
template <class K, class V, class Order>
void scan_by_key(const Dataset<KeyValue<K, V>>& pairs, const Order& order, const Prepare& prepare) {
  auto encode = [&](const std::byte* row, GrowingBytes& bytes) {
    const auto& pair = *reinterpret_cast<const KeyValue<K, V>*>(row);
    detail::encode_order(pair.key, bytes);
    detail::encode_order(order(pair.value), bytes);
  };
  scan_sorted(*pairs.runtime(), pairs.source(), detail::key_encoder(sizeof(KeyValue<K, V>), encode),
              std::numeric_limits<std::int64_t>::max(), prepare);
}

inline constexpr auto as_they_came = [](const auto& /*value*/) { return std::tuple(); };

}  // namespace detail

/// A record for each key, in the order of the keys, with the Row of its values in the order of `order(value)`, a sort
/// key. To reduce over all of a key's values, map or transform the result.
template <class K, class V, class Order>
Dataset<KeyValue<K, Row<V>>> group_by_key(const Dataset<KeyValue<K, V>>& pairs, const Order& order) {
  detail::Grouper<K, V> grouper(budget_of(*pairs.runtime()));
  detail::scan_by_key(pairs, order, [&](const Records& run) { return grouper.prepare(run); });
  return {pairs.runtime(), grouper.finish()};
}

/// The same, with each key's values in the order that they had.
template <class K, class V>
Dataset<KeyValue<K, Row<V>>> group_by_key(const Dataset<KeyValue<K, V>>& pairs) {
  return yoke::group_by_key(pairs, detail::as_they_came);
}

/// A record for each left and right pair with equal keys: in the order of the keys, then of the left, then of the
/// right. Where one side is small, it is faster to broadcast it with a yoke::Lookup.
template <class K, class A, class B>
Dataset<Joined<K, A, B>> join(const Dataset<KeyValue<K, A>>& left, const Dataset<KeyValue<K, B>>& right) {
  constexpr std::int64_t most_prepared_bytes = 2 << 20;
  const SourcePointer groups = yoke::group_by_key(right).source();
  const Layout layout = Layout::of<Joined<K, A, B>>();
  Collector joined(budget_of(*left.runtime()), layout);
  detail::GroupCursor<K, B> in_turn(*groups);

  detail::scan_by_key(left, detail::as_they_came, [&](const Records& run) {
    // Groups on disk are read once, in turn. What is too much to hold is also left for its turn.
    std::span rest = run.as<KeyValue<K, A>>();
    int matched = 0;
    RecordBuffer prepared(layout);
    if (groups->in_memory()) {
      detail::GroupCursor<K, B> cursor(*groups);
      prepared.reserve(run.count, 0);
      detail::match(rest, matched, cursor, prepared, [&] { return prepared.bytes() < most_prepared_bytes; });
    }
    return [&, run, rest, matched, records = prepared.release()]() mutable {
      joined.adopt(records);
      detail::match(rest, matched, in_turn, joined, [] { return true; });
    };
  });
  return {left.runtime(), joined.finish()};
}

}  // namespace yoke
