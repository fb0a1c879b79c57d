// The operations of yoke/stage.hpp, each a job with its own kind of sink.

#include <tbb/parallel_for.h>

#include "runtime/crew.hpp"
#include "runtime/job.hpp"
#include "shuffle/hash_shuffle.hpp"
#include "shuffle/index_shuffle.hpp"
#include "shuffle/sorter.hpp"
#include "yoke/collector.hpp"

namespace yoke {
namespace {

class TableSink final : public Sink {
 public:
  explicit TableSink(const Stage& stage) : stage_(stage), table_(allocate(stage.table_bytes())) {
    const tbb::blocked_range<std::int64_t> all(0, stage.keys, divide_up(2 << 20, stage.slot.bytes + 1));
    tbb::parallel_for(all, [&](const auto& keys) { stage.clear(table_.get(), keys.begin(), keys.end()); });
  }

  Commit prepare(Split& split) override {
    return [this, &split] { merge(split); };
  }
  std::shared_ptr<std::byte> finish() { return table_; }

 private:
  void merge(const Split& split) const {
    constexpr std::int64_t bytes_per_task = 256 << 10;
    const std::int64_t keys_per_task = divide_up(bytes_per_task, split.blocks() * stage_.slot.bytes + 1);
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, stage_.keys, keys_per_task), [&](const auto& keys) {
      for (std::int64_t block = 0; block < split.blocks(); ++block) {
        stage_.merge(table_.get(), split.tables.get() + block * stage_.table_bytes(), keys.begin(), keys.end());
      }
    });
  }

  const Stage& stage_;
  std::shared_ptr<std::byte> table_;
};

/// Stores what is emitted, or the rows of the result port: where they fit, those are written in place.
class StoreSink final : public Sink {
 public:
  StoreSink(Budget& budget, const Stage& stage)
      : port_(std::ranges::find_if(stage.ports, &Port::is_result) - stage.ports.begin()),
        layout_(stage.emitted ? *stage.emitted : stage.ports[port_].layout),
        collector_(budget, layout_) {
    const std::int64_t size = stage.source().size();
    const std::shared_ptr<Hold> hold = budget.hold();
    if (!stage.emitted && size != Source::streamed && hold->resize(size * layout_.bytes)) {
      in_place_ = {held_under(hold, allocate(size * layout_.bytes)), size};
    }
  }

  std::byte* results() override { return const_cast<std::byte*>(in_place_.rows.get()); }

  Commit prepare(Split& split) override {
    if (!in_place_.rows && port_ < std::ssize(split.frame.rows)) {
      split.emitted = {{{std::shared_ptr<void>(), split.frame.rows[port_]}, split.frame.count}};
    }
    return [this, &split] {
      for (const Records& records : split.emitted) collector_.adopt(records);
    };
  }

  SourcePointer finish() {
    return in_place_.rows ? std::make_shared<MemorySource>(layout_, in_place_, true) : collector_.finish();
  }

 private:
  std::int64_t port_;
  Layout layout_;
  Collector collector_;
  Records in_place_;
};

template <class Shuffle>
class ShuffleSink final : public Sink {
 public:
  template <class... Arguments>
  ShuffleSink(Budget& budget, const Layout& result, const Arguments&... arguments)
      : shuffle_(budget, arguments...), collector_(budget, result) {}

  Commit prepare(Split& split) override {
    return [this, run = shuffle_.partition(std::exchange(split.emitted, {}))] { shuffle_.add(run); };
  }

  SourcePointer finish() {
    shuffle_.finish([&, stop = detail::stop_token_of_thread()](const Records& records) {
      throw_if_cancelled(stop);
      collector_.adopt(records);
    });
    return collector_.finish();
  }

 private:
  Shuffle shuffle_;
  Collector collector_;
};

class GroupSink final : public Sink {
 public:
  GroupSink(Budget& budget, const Stage& stage, const Layout& rows, std::int64_t value_at)
      : shuffle_(budget, stage.emitted.value(), stage.keys, rows, value_at) {}

  Commit prepare(Split& split) override {
    return [this, run = shuffle_.partition(std::exchange(split.emitted, {}))] { shuffle_.add(run); };
  }
  SourcePointer finish() {
    return shuffle_.finish([stop = detail::stop_token_of_thread()] { throw_if_cancelled(stop); });
  }

 private:
  IndexShuffle shuffle_;
};

class ScanSink final : public Sink {
 public:
  explicit ScanSink(const Prepare& prepare) : prepare_(prepare) {}

  Commit prepare(Split& split) override { return prepare_(split.inputs.front()); }

 private:
  const Prepare& prepare_;
};

template <class Kind, class... Arguments>
auto run_into(Runtime& runtime, const Stage& stage, Arguments&&... arguments) {
  auto attempt = [&] {
    Kind sink(arguments...);
    const EndedJob ended = run_job(runtime, stage, sink);
    const Timed timed(runtime.recorder(), Profile::Activity::Finish, ended.number);
    auto result = sink.finish();
    for (const auto& [total, count] : ended.counts) std::atomic_ref(*total) += count;
    for (const auto& call : stage.on_success) call();
    return result;
  };
  try {
    return runtime.arenas().execute(attempt);
  } catch (const TaintedJob&) {
    return runtime.arenas().execute(attempt);  // on the host, now that the kernel is distrusted
  }
}

}  // namespace

Budget& budget_of(Runtime& runtime) { return runtime.budget(); }

std::shared_ptr<std::byte> run_to_table(Runtime& runtime, const Stage& stage) {
  // Each piece of a stream has a table of its own, which must not cost more than the piece.
  if (stage.source().size() == Source::streamed && stage.table_bytes() > 1 << 20) {
    Stage stored = stage;
    stored.ports.front().source = cache_source(runtime, stage.ports.front().source);
    return run_to_table(runtime, stored);
  }
  return run_into<TableSink>(runtime, stage, stage);
}

SourcePointer run_to_source(Runtime& runtime, const Stage& stage) {
  return run_into<StoreSink>(runtime, stage, runtime.budget(), stage);
}

SourcePointer run_by_key(Runtime& runtime, const Stage& stage) {
  Budget& budget = runtime.budget();
  return run_into<ShuffleSink<HashShuffle>>(runtime, stage, budget, stage.keyed.value().result, stage,
                                            budget.working_bytes());
}

SourcePointer run_to_groups(Runtime& runtime, const Stage& stage, const Layout& rows, std::int64_t value_at) {
  return run_into<GroupSink>(runtime, stage, runtime.budget(), stage, rows, value_at);
}

void scan(Runtime& runtime, const SourcePointer& source, const Prepare& prepare) {
  const Stage stage{.ports = {{source->layout(), source}}};
  ScanSink sink(prepare);
  runtime.arenas().execute([&] { run_job(runtime, stage, sink); });
}

SourcePointer cache_source(Runtime& runtime, const SourcePointer& source) {
  if (source->cached()) return source;
  if (source->in_memory())
    return std::make_shared<MemorySource>(source->layout(), source->read(0, source->size()), true);
  Collector collector(runtime.budget(), source->layout());
  scan(runtime, source, [&](const Records& records) { return [&collector, records] { collector.adopt(records); }; });
  return runtime.arenas().execute([&] { return collector.finish(); });
}

void scan_sorted(Runtime& runtime, const SourcePointer& source, const EncodeKey& encode, std::int64_t limit,
                 const Prepare& prepare) {
  Sorter sorter(runtime.budget(), *source, encode, limit);
  scan(runtime, source,
       [&](const Records& records) { return [&sorter, prepared = sorter.prepare(records)] { sorter.add(prepared); }; });
  const Timed timed(runtime.recorder(), Profile::Activity::Finish, -1);
  runtime.arenas().execute([&] {
    sorter.finish([&, stop = detail::stop_token_of_thread()](const Records& records) {
      throw_if_cancelled(stop);
      return prepare(records);
    });
  });
}

SourcePointer sort_source(Runtime& runtime, const SourcePointer& source, const EncodeKey& encode, std::int64_t limit) {
  Collector sorted(runtime.budget(), source->layout());
  scan_sorted(runtime, source, encode, limit,
              [&](const Records& records) { return [&sorted, records] { sorted.adopt(records); }; });
  return runtime.arenas().execute([&] { return sorted.finish(); });
}

}  // namespace yoke
