#pragma once

// Where a job's emits go. Each kind describes its output in a Stage, and has a `native` and a `traced` form that do the
// same thing.

#include <limits>
#include <tuple>
#include <type_traits>

#include "yoke/combiners.hpp"
#include "yoke/detail/arguments.hpp"
#include "yoke/detail/key_cache.hpp"
#include "yoke/detail/key_table.hpp"
#include "yoke/detail/region.hpp"

namespace yoke::detail {

/// Calls `body` with everything inlined that can be: a leaf at a time, generic code looks too large to the optimiser.
template <class Body>
[[gnu::flatten]] void flattened(Body body) {
  body();
}

/// For a job whose functor returns its result.
struct NoEmits {
  static constexpr bool traceable = true;

  NoEmits native(std::byte* /*table*/, RecordBuffer& /*emitted*/) const { return {}; }
  NoEmits traced() const { return {}; }
  template <class... Values>
  void emit(const Values&... /*values*/) const {
    static_assert(sizeof...(Values) == 0, "transform and filter take their result from `return`: to emit, use map");
  }
};

[[noreturn]] void key_out_of_range(std::int64_t record, std::int64_t key, std::int64_t keys);

inline std::int64_t checked_key_count(std::int64_t keys) {
  if (keys < 0 || keys > std::numeric_limits<int>::max()) throw UsageError("a job has 0 to 2^31 - 1 dense keys");
  return keys;
}

template <class Key>
std::int64_t checked_key(std::int64_t record, const Key& key, std::int64_t keys) {
  static_assert(std::is_integral_v<Key> || std::is_enum_v<Key>,
                "reduce_to_index takes integer keys: convert with yoke::cast<int>(key)");
  const auto row = static_cast<std::int64_t>(key);
  if (row < 0 || row >= keys) key_out_of_range(record, row, keys);
  return row;
}

template <class Key, class Use>
void with_checked_key(const Key& key, const Use& use) {
  ir::serial([&] {
    const ir::Index row = yoke::cast<std::int64_t>(key);
    ir::when(
        yoke::cast<std::uint64_t>(row) < yoke::cast<std::uint64_t>(ir::rows_of(Buffer::table)), [&] { use(row); },
        [] { ir::effect(ir::Op::Fault); });
  });
}

/// The last emits into a table that is too large for a core's cache. They wait, in order, while their slots are
/// fetched.
template <class Fold>
struct PendingEmits {
  static constexpr bool is_possible = false;
};
template <class Fold>
  requires(sizeof(typename Fold::Pending) <= 64)
struct PendingEmits<Fold> {
  static constexpr bool is_possible = true;
  static constexpr std::int64_t least_table_bytes = 1 << 20;
  static constexpr std::size_t size = 64;

  struct Emit {
    NativePlace slot;
    typename Fold::Pending value;
  };
  std::unique_ptr<Emit[]> ring;
  std::size_t count = 0;
};

/// Combines into an array with a slot for each key in [0, keys). A value without a key goes to slot 0.
template <class Fold>
class IndexEmits {
 public:
  static constexpr bool traceable = Fold::traceable;

  IndexEmits(Stage& stage, std::int64_t keys, const Fold& fold) : fold_(fold), keys_(keys), bytes_(fold.slot().bytes) {
    stage.keys = checked_key_count(keys);
    stage.slot = fold.slot();
    stage.clear = [this](std::byte* table, std::int64_t begin, std::int64_t end) {
      detail::flattened([=, fold = fold_, bytes = bytes_] {
        for (auto key = begin; key < end; ++key) fold.clear(NativePlace{table + key * bytes});
      });
    };
    stage.merge = [this](std::byte* table, std::byte* other, std::int64_t begin, std::int64_t end) {
      detail::flattened([=, fold = fold_, bytes = bytes_] {
        for (auto key = begin; key < end; ++key)
          fold.merge(NativePlace{table + key * bytes}, NativePlace{other + key * bytes});
      });
    };
    if constexpr (traceable) {
      stage.trace_clear = [this] { fold_.clear(ir::Place{Buffer::table, ir::this_record()}); };
      stage.trace_merge = [this] {
        const ir::Index key = ir::this_record();
        fold_.merge(ir::Place{Buffer::table, key}, ir::Place{Buffer::other_table, key});
      };
    }
  }

  struct Native {
    using Pending = PendingEmits<Fold>;

    Fold fold;
    std::byte* table;
    std::int64_t keys;
    std::int64_t bytes;
    Pending pending = {};

    template <class Key, class Value>
    void emit(std::int64_t record, const Key& key, const Value& value) {
      const NativePlace slot{table + detail::checked_key(record, key, keys) * bytes};
      if constexpr (Pending::is_possible) {
        if (pending.ring) {
          __builtin_prefetch(slot.row);
          auto& oldest = pending.ring[pending.count % Pending::size];
          if (pending.count++ >= Pending::size) fold.add(oldest.slot, oldest.value);
          oldest = {slot, detail::convert<typename Fold::Pending>(slot, value)};
          return;
        }
      }
      fold.add(slot, value);
    }
    template <class Value>
    void emit(std::int64_t record, const Value& value) {
      emit(record, 0, value);
    }
    void prefetch(std::int64_t key) const {
      if (!Pending::is_possible && key >= 0 && key < keys) touch(table + key * bytes);
    }
    void flush() {
      if constexpr (Pending::is_possible) {
        for (auto i = pending.count - std::min(pending.count, Pending::size); i < pending.count; ++i) {
          fold.add(pending.ring[i % Pending::size].slot, pending.ring[i % Pending::size].value);
        }
      }
    }
  };
  Native native(std::byte* table, RecordBuffer& /*emitted*/) const {
    using Pending = PendingEmits<Fold>;
    Native sink{fold_, table, keys_, bytes_};
    if constexpr (Pending::is_possible) {
      if (keys_ * bytes_ >= Pending::least_table_bytes)
        sink.pending.ring = std::make_unique<typename Pending::Emit[]>(Pending::size);
    }
    return sink;
  }

  struct Traced {
    const Fold& fold;

    template <class Key, class Value>
    void emit(const ir::Index& /*record*/, const Key& key, const Value& value) const {
      detail::with_checked_key(key, [&](const ir::Index& row) { fold.add(ir::Place{Buffer::table, row}, value); });
    }
    template <class Value>
    void emit(const ir::Index& record, const Value& value) const {
      emit(record, 0, value);
    }
  };
  Traced traced() const { return {fold_}; }

 private:
  const Fold& fold_;
  std::int64_t keys_;
  std::int64_t bytes_;
};

/// Appends records of type T, in order. `emit(a, b)` gives the two members of one.
template <class T>
class AppendEmits {
 public:
  static constexpr bool traceable = true;

  AppendEmits(Stage& stage, Layout layout) : bytes_(layout.bytes) { stage.emitted = std::move(layout); }

  struct Native {
    RecordBuffer& rows;
    std::int64_t bytes;

    template <class Value>
    void emit(std::int64_t /*record*/, const Value& value) const {
      if constexpr (is_dense<T>) {
        const Row<typename T::value_type> row = value;
        if (std::ssize(std::as_bytes(std::span(row))) != bytes) throw UsageError("an emitted row has the wrong length");
        rows.add_rows(reinterpret_cast<const std::byte*>(row.data()), 1);
      } else {
        rows.add(detail::convert<T>(NativePlace{}, value));
      }
    }
    template <class Key, class Value>
    void emit(std::int64_t record, const Key& key, const Value& value) const {
      emit(record, std::tie(key, value));
    }
  };
  Native native(std::byte* /*table*/, RecordBuffer& emitted) const { return {emitted, bytes_}; }

  template <class Value>
  void emit(const ir::Index& /*record*/, const Value& value) const {
    ir::serial([&] {
      if constexpr (is_dense<T>) {
        using Element = typename T::value_type;
        if (value.size() * std::int64_t{sizeof(Element)} != bytes_)
          throw UsageError("an emitted row has the wrong length");
        detail::claim(bytes_, 0, [&](const ir::Index& row, ir::Index& /*pool*/) {
          for (auto j : ir::Range<int>(0, value.size())) ir::Place{Buffer::emitted, row}.store<Element>(value[j], 0, j);
        });
      } else {
        detail::append_row<T>(bytes_, ir::lift<T>(value), [](const ir::Index& /*row*/) {});
      }
    });
  }
  template <class Key, class Value>
  void emit(const ir::Index& record, const Key& key, const Value& value) const {
    emit(record, std::tie(key, value));
  }
  AppendEmits traced() const { return *this; }

 private:
  std::int64_t bytes_;
};

/// Appends pairs whose keys lie in [0, keys).
template <class V>
class IndexedAppendEmits {
 public:
  using Pair = KeyValue<int, V>;
  static constexpr bool traceable = true;

  IndexedAppendEmits(Stage& stage, std::int64_t keys) : keys_(stage.keys = checked_key_count(keys)) {
    stage.emitted = Layout::of<Pair>();
  }

  struct Native {
    RecordBuffer& rows;
    std::int64_t keys;

    template <class Key, class Value>
    void emit(std::int64_t record, const Key& key, const Value& value) const {
      rows.add(
          Pair{static_cast<int>(detail::checked_key(record, key, keys)), detail::convert<V>(NativePlace{}, value)});
    }
  };
  Native native(std::byte* /*table*/, RecordBuffer& emitted) const { return {emitted, keys_}; }

  template <class Key, class Value>
  void emit(const ir::Index& /*record*/, const Key& key, const Value& value) const {
    detail::with_checked_key(key, [&](const ir::Index& row) {
      const auto index = yoke::cast<int>(row);
      detail::append_row<Pair>(sizeof(Pair), ir::lift<Pair>(std::tie(index, value)), [](const ir::Index& /*row*/) {});
    });
  }
  IndexedAppendEmits traced() const { return *this; }

 private:
  std::int64_t keys_;
};

/// Combines into a hash table with a row for each key: the key, then the combiner's slot.
template <class K, class Fold>
class KeyedEmits {
  static constexpr std::int64_t slot_at = slot_offset<K>;

 public:
  using Result = KeyValue<K, typename Fold::Result>;
  static constexpr bool traceable = Fold::traceable;

  KeyedEmits(Stage& stage, const Fold& fold) : fold_(fold), bytes_(slot_at + ((fold.slot().bytes + 7) & ~7)) {
    stage.emitted = Layout::of<K>();
    stage.emitted->bytes = bytes_;
    for (const auto& [offset, type, count] : fold.slot().scalars)
      stage.emitted->scalars.push_back({slot_at + offset, type, count});

    Keyed& keyed = stage.keyed.emplace(Keyed{Layout::of<Result>()});
    keyed.hash = [this](const Records& rows, std::uint64_t* hashes) {
      detail::flattened([=, first = rows.rows.get(), count = rows.count, bytes = bytes_] {
        for (std::int64_t i = 0; i < count; ++i) hashes[i] = StoredKey<K>::in(first + i * bytes).hash();
      });
    };
    keyed.merge = [this](const Records& rows, KeyTable& table) {
      detail::flattened([&, fold = fold_] {
        table.add<K>(
            rows, bytes_, [&](std::byte* row) { fold.clear(slot_in<K>(row)); },
            [&](std::byte* row, std::byte* other) { fold.merge(slot_in<K>(row), slot_in<K>(other)); });
      });
    };
    keyed.finish = [this](const KeyTable& table, std::span<const std::uint32_t> order, RecordBuffer& results) {
      detail::flattened([&] {
        for (const std::uint32_t number : order) {
          std::byte* row = table.rows.row(number);
          StoredKey<K>::in(row).with_plain([&](const K& key) {
            results.add(Result{key, fold_.result(slot_in<K>(row))});
          });
        }
      });
    };
    if constexpr (traceable) {
      stage.trace_hash = [] { hash_row(); };
      stage.trace_merge = [this] { merge_row(); };
    }
  }

  KeyCache<K, Fold> native(std::byte* /*table*/, RecordBuffer& emitted) const { return {fold_, emitted, bytes_}; }

  template <class Key, class Value>
  void emit(const ir::Index& /*record*/, const Key& key, const Value& value) const {
    ir::serial([&] {
      const ir::Traced<K> own = ir::lift<K>(key);

      ir::Index row;
      ir::Index entry;
      find(own, row, entry);
      when(row == 0, [&] {
        detail::append_row<K>(bytes_, own, [&](const ir::Index& added) {
          row = added;
          fold_.clear(ir::Place{Buffer::emitted, row + slot_at});
          when(row - region(&Region::rows_begin) < keys_indexed_per_block * bytes_, [&] {
            ir::Place{Buffer::emitted, entry}.store<std::int64_t>(row, 0);
          });
        });
      });
      when(row != 0, [&] { fold_.add(ir::Place{Buffer::emitted, row + slot_at}, value); });
    });
  }
  KeyedEmits traced() const { return *this; }

 private:
  template <class Then>
  static void when(const ir::Value<bool>& condition, const Then& then) {
    ir::when(condition, then, [] {});
  }

  /// The record is the place of a row. Stores its key's hash in the table.
  static void hash_row() {
    const ir::Place row{Buffer::emitted, ir::this_record()};
    ir::Place{Buffer::table, 0}.store<std::uint64_t>(yoke::hash(row.load<K>(0)), 0);
  }

  /// The record and the first record are the places of two rows. If they have one key, merges the former into the
  /// latter, and stores a 32-bit 0 in the table.
  void merge_row() const {
    const ir::Place row{Buffer::emitted, ir::this_record()};
    const ir::Place earlier{Buffer::emitted, ir::Index(ir::define(ir::Op::First, ir::Type::I64))};
    when(yoke::equal(earlier.load<K>(0), row.load<K>(0)), [&] {
      fold_.merge(ir::Place{Buffer::emitted, earlier.row + slot_at}, ir::Place{Buffer::emitted, row.row + slot_at});
      ir::Place{Buffer::table, 0}.store<std::uint32_t>(0U, 0);
    });
  }

  /// Gives the place of the key's row, or 0, and of its entry in the index.
  static void find(const ir::Traced<K>& key, ir::Index& row, ir::Index& entry) {
    const ir::Index home = yoke::cast<std::int64_t>(yoke::hash(key) >> 2);
    for (auto probe : ir::Range<int, false>(0, 0)) {
      entry = region(&Region::index) + 8 * ((home + probe) & (region(&Region::index_slots) - 1));
      row = ir::Place{Buffer::emitted, entry}.load<std::int64_t>(0);
      ir::Value<bool> ends = row == 0;
      when(!ends, [&] { ends = yoke::equal(ir::Place{Buffer::emitted, row}.load<K>(0), key); });
      if (ends) break;
    }
  }

  const Fold& fold_;
  std::int64_t bytes_;
};

}  // namespace yoke::detail
