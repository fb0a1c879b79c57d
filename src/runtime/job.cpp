// One job as a flow graph:
//
//   cut -> limit -> load -> dispatch <-> host, devices
//            ^                 |
//            +---- commit <- in order

#include <tbb/flow_graph.h>
#include <tbb/parallel_for.h>

#include "runtime/crew.hpp"
#include "runtime/plan.hpp"

namespace yoke {
namespace {

namespace flow = tbb::flow;

/// A split on its way: before it has a worker, with one, or back from it.
struct Message {
  std::shared_ptr<Split> split;
  Worker* worker = nullptr;
  Attempt attempt = Attempt::Mapped;
};

class Job {
 public:
  Job(Runtime& runtime, const Stage& stage)
      : runtime_(runtime),
        stage_(stage),
        plan_(plan_job(stage, runtime.options())),
        crew_(runtime, stage, host_slots()),
        waiting_(stage.size()) {
    // Short splits at first tell early whether the job is worth a kernel.
    const bool ramps = runtime.automatic() && crew_.is_new() && runtime.options().split_records == 0;
    next_split_records_ = ramps ? plan_.block_records * runtime.options().threads : plan_.split_records;
  }

  std::shared_ptr<std::byte> run() {
    table_ = allocate(stage_.table_bytes());
    stage_.clear(table_.get(), 0, stage_.keys);
    runtime_.arena().execute([&] { run_graph(); });
    if (error_) std::rethrow_exception(error_);
    crew_.record();
    return table_;
  }

 private:
  using Dispatch = flow::multifunction_node<Message, std::tuple<Message, Message, Message>>;
  using OnDevice = flow::async_node<Message, Message>;
  enum Port : std::uint8_t { ToHost, ToDevice, ToCommit };

  int host_slots() const {
    const std::int64_t blocks = plan_.split_records / plan_.block_records;
    return 1 + static_cast<int>(divide_up(runtime_.options().threads, blocks));
  }

  void run_graph() {
    flow::graph graph;
    flow::input_node<Message> cut(graph, [&](tbb::flow_control& control) { return next_split(control); });
    flow::limiter_node<Message> limit(graph, plan_.splits_in_flight);
    flow::function_node<Message, Message> load(graph, flow::unlimited, [&](const Message& message) {
      unless_failed(*message.split, [&] { read_inputs(*message.split); });
      return message;
    });
    Dispatch dispatch(graph, flow::serial, [&](const Message& message, auto& ports) { route(message, ports); });
    flow::function_node<Message, Message> on_host(graph, flow::unlimited, [&](const Message& m) { return map(m); });
    OnDevice on_device(graph, flow::unlimited, [&](const Message& message, OnDevice::gateway_type& gateway) {
      gateway.reserve_wait();
      message.worker->station->submit([this, message, &gateway] {
        gateway.try_put(map(message));
        gateway.release_wait();
      });
    });
    flow::sequencer_node<Message> in_order(graph, [](const Message& message) { return message.split->number; });
    flow::function_node<Message> commit(graph, flow::serial, [&](const Message& m) { commit_split(*m.split); });

    make_edge(cut, limit);
    make_edge(limit, load);
    make_edge(load, dispatch);
    make_edge(flow::output_port<ToHost>(dispatch), on_host);
    make_edge(flow::output_port<ToDevice>(dispatch), on_device);
    make_edge(flow::output_port<ToCommit>(dispatch), in_order);
    make_edge(on_host, dispatch);
    make_edge(on_device, dispatch);
    make_edge(in_order, commit);
    make_edge(commit, limit.decrementer());
    cut.activate();
    graph.wait_for_all();
  }

  /// Errors travel with their splits, so that the job's error is the first in the order of the records.
  template <class Step>
  void unless_failed(Split& split, const Step& step) {
    try {
      if (!split.error && !failed_) step();
    } catch (...) {
      split.error = std::current_exception();
    }
  }

  Message next_split(tbb::flow_control& control) {
    const std::int64_t count = std::min({next_split_records_, plan_.split_records, stage_.size() - cut_records_});
    if (count == 0 || failed_) {
      control.stop();
      return {};
    }
    Message message{std::make_shared<Split>(Split{cut_splits_++, {cut_records_, count}, plan_.block_records})};
    cut_records_ += count;
    next_split_records_ = std::max(next_split_records_, cut_records_);
    return message;
  }

  void read_inputs(Split& split) const {
    Frame& frame = split.frame;
    for (const auto& [layout, source, results] : stage_.ports) {
      const Records& records = split.inputs.emplace_back(source ? source->read(frame.first, frame.count) : Records{});
      frame.rows.push_back(source ? const_cast<std::byte*>(records.rows.get()) : results + frame.first * layout.bytes);
    }
    split.tables = allocate(split.blocks() * stage_.table_bytes());
  }

  Message map(Message message) {
    if (!failed_) message.attempt = crew_.map(*message.worker, *message.split);
    return message;
  }

  void route(const Message& message, Dispatch::output_ports_type& ports) {
    Split& split = *message.split;
    if (message.worker != nullptr) crew_.finished(*message.worker, split, message.attempt);
    if (split.error || failed_ || (message.worker != nullptr && message.attempt == Attempt::Mapped)) {
      std::get<ToCommit>(ports).try_put(message);
    } else if (message.attempt == Attempt::Faulted) {
      crew_.assign_to_host(split);
      std::get<ToHost>(ports).try_put({message.split, &crew_.host()});
    } else {
      if (message.worker != nullptr) waiting_ += split.frame.count;
      ready_.emplace(split.number, message.split);
    }

    for (; !ready_.empty(); ready_.erase(ready_.begin())) {
      const std::shared_ptr<Split>& next = ready_.begin()->second;
      Worker* worker = crew_.assign(*next, waiting_);
      if (worker == nullptr) break;
      waiting_ -= next->frame.count;
      (worker->station == nullptr ? std::get<ToHost>(ports) : std::get<ToDevice>(ports)).try_put({next, worker});
    }
  }

  void commit_split(Split& split) {
    unless_failed(split, [&] {
      merge_tables(split);
      runtime_.report({"mapping", split.frame.first + split.frame.count, stage_.size()});
    });
    if (split.error && !failed_.exchange(true)) error_ = split.error;
    split.inputs.clear();
    split.tables.reset();
  }

  void merge_tables(const Split& split) const {
    if (stage_.keys == 0) return;
    constexpr std::int64_t bytes_per_task = 256 << 10;
    const std::int64_t keys_per_task = divide_up(bytes_per_task, split.blocks() * stage_.slot.bytes);
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, stage_.keys, keys_per_task), [&](const auto& keys) {
      for (std::int64_t block = 0; block < split.blocks(); ++block) {
        stage_.merge(table_.get(), split.tables.get() + block * stage_.table_bytes(), keys.begin(), keys.end());
      }
    });
  }

  Runtime& runtime_;
  const Stage& stage_;
  Plan plan_;
  Crew crew_;

  // Each group belongs to one serial node.
  std::int64_t next_split_records_;
  std::int64_t cut_records_ = 0;
  std::size_t cut_splits_ = 0;

  std::map<std::size_t, std::shared_ptr<Split>> ready_;
  std::int64_t waiting_;

  std::shared_ptr<std::byte> table_;
  std::exception_ptr error_;

  std::atomic<bool> failed_ = false;
};

}  // namespace

std::shared_ptr<std::byte> run(Runtime& runtime, const Stage& stage) {
  std::shared_ptr<std::byte> table;
  try {
    table = Job(runtime, stage).run();
  } catch (const TaintedJob&) {
    table = Job(runtime, stage).run();  // on the host, now that the kernel is distrusted
  }
  for (const auto& call : stage.on_success) call();
  return table;
}

}  // namespace yoke
