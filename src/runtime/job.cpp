// One job as a flow graph. Load, map and prepare run in parallel; place and commit see the splits in order.
//
//   cut -> limit -> load -> place -> dispatch <-> host, devices
//            ^                          |
//            +------- commit <------ prepare

#include "runtime/job.hpp"

#include <tbb/flow_graph.h>

#include <numeric>

#include "runtime/crew.hpp"
#include "runtime/plan.hpp"

namespace yoke {
namespace {

namespace flow = tbb::flow;

/// A split on its way through the graph.
struct Ticket : Split {
  Stream::Parse parse = {};
  Stream::Finish finish = {};
  /// The records that follow it; a guess, for a stream.
  std::int64_t records_after = 0;
  Progress progress = {};
  std::vector<std::shared_ptr<std::byte>> own_rows = {};

  Worker* worker = nullptr;
  Attempt attempt = Attempt::Mapped;
  Sink::Commit commit = {};
};
using Message = std::shared_ptr<Ticket>;

class Job {
 public:
  Job(Runtime& runtime, const Stage& stage, Sink& sink)
      : runtime_(runtime),
        stage_(stage),
        sink_(sink),
        size_(stage.source().size()),
        plan_(plan_job(stage, runtime.options(), runtime.budget(), sink.results() != nullptr)),
        next_split_records_(plan_.split_records),
        totals_(stage.ports.size()) {
    if (stage.map) crew_.emplace(runtime, stage, plan_.host_slots);
    if (size_ == Source::streamed) stream_ = stage.source().open();
    // Short splits at first tell early whether the job is worth a kernel.
    if (crew_ && crew_->is_new() && runtime.automatic() && runtime.options().split_records == 0) {
      next_split_records_ = plan_.block_records * runtime.options().threads;
    }
  }

  void run() {
    run_graph();
    if (error_) std::rethrow_exception(error_);
    if (crew_) crew_->record();
    for (std::size_t port = 0; port < totals_.size(); ++port) {
      if (std::int64_t* total = stage_.ports[port].total) std::atomic_ref(*total) += totals_[port];
    }
  }

 private:
  using Dispatch = flow::multifunction_node<Message, std::tuple<Message, Message, Message>>;
  using OnDevice = flow::async_node<Message, Message>;
  using Step = flow::function_node<Message, Message>;
  enum Output : std::uint8_t { ToHost, ToDevice, ToSink };

  void run_graph() {
    auto step = [this](void (Job::*work)(Ticket&)) {
      return [this, work](const Message& ticket) { return unless_failed(work, ticket); };
    };
    auto number = [](const Message& ticket) { return ticket->number; };
    flow::graph graph;
    flow::input_node<Message> cut(graph, [&](tbb::flow_control& control) { return next_ticket(control); });
    flow::limiter_node<Message> limit(graph, plan_.splits_in_flight);
    Step load(graph, flow::unlimited, step(&Job::load));
    flow::sequencer_node<Message> loaded(graph, number);
    Step place(graph, flow::serial, step(&Job::place));
    Dispatch dispatch(graph, flow::serial, [&](const Message& ticket, auto& outputs) { route(ticket, outputs); });
    Step on_host(graph, flow::unlimited, step(&Job::map));
    OnDevice on_device(graph, flow::unlimited, [&](const Message& ticket, OnDevice::gateway_type& gateway) {
      gateway.reserve_wait();
      ticket->worker->station->submit([this, ticket, &gateway] {
        gateway.try_put(unless_failed(&Job::map, ticket));
        gateway.release_wait();
      });
    });
    Step prepare(graph, flow::unlimited, step(&Job::prepare));
    flow::sequencer_node<Message> prepared(graph, number);
    flow::function_node<Message> commit(graph, flow::serial, [&](const Message& ticket) { retire(ticket); });

    make_edge(cut, limit);
    make_edge(limit, load);
    make_edge(load, loaded);
    make_edge(loaded, place);
    make_edge(place, dispatch);
    make_edge(flow::output_port<ToHost>(dispatch), on_host);
    make_edge(flow::output_port<ToDevice>(dispatch), on_device);
    make_edge(flow::output_port<ToSink>(dispatch), prepare);
    make_edge(on_host, dispatch);
    make_edge(on_device, dispatch);
    make_edge(prepare, prepared);
    make_edge(prepared, commit);
    make_edge(commit, limit.decrementer());
    cut.activate();
    graph.wait_for_all();
  }

  /// Errors travel with their splits, so that the job's error is the first in the order of the records.
  Message unless_failed(void (Job::*work)(Ticket&), Message ticket) {
    try {
      if (!ticket->error && !failed_) (this->*work)(*ticket);
    } catch (...) {
      ticket->error = std::current_exception();
    }
    return ticket;
  }

  Message next_ticket(tbb::flow_control& control) {
    Message ticket = ended_ ? nullptr : unless_failed(&Job::cut, std::make_shared<Ticket>());
    if (!ticket || (ended_ && !ticket->error) || failed_) {
      control.stop();
      return {};
    }
    ended_ = ticket->error != nullptr;
    ticket->number = cut_splits_++;
    return ticket;
  }

  void cut(Ticket& ticket) {
    if (stream_) {
      ticket.parse = stream_->next();
      ended_ = !ticket.parse;
      return;
    }
    ticket.frame = {cut_records_, std::min({next_split_records_, plan_.split_records, size_ - cut_records_})};
    ended_ = ticket.frame.count == 0;
    cut_records_ += ticket.frame.count;
    next_split_records_ = std::max(next_split_records_, cut_records_);
    ticket.block_records = plan_.block_records;
    ticket.records_after = size_ - cut_records_;
    ticket.progress = {"mapping", cut_records_, size_};
  }

  void load(Ticket& ticket) {
    ticket.inputs.resize(stage_.ports.size());
    if (stream_) ticket.finish = std::exchange(ticket.parse, {})();
    for (std::size_t port = 0; port < stage_.ports.size() && !stream_; ++port) {
      const SourcePointer& source = stage_.ports[port].source;
      if (source) ticket.inputs[port] = source->read(ticket.frame.first, ticket.frame.count);
    }
  }

  void place(Ticket& ticket) {
    if (stream_) place_in_stream(ticket);
    Frame& frame = ticket.frame;
    for (std::size_t i = 0; i < stage_.ports.size(); ++i) {
      const Port& port = stage_.ports[i];
      std::byte* all = port.is_result() ? sink_.results() : port.results;
      if (port.source) {
        frame.rows.push_back(const_cast<std::byte*>(ticket.inputs[i].rows.get()));
      } else if (all != nullptr) {
        frame.rows.push_back(all + frame.first * port.layout.bytes);
      } else {
        frame.rows.push_back(ticket.own_rows.emplace_back(allocate(frame.count * port.layout.bytes)).get());
      }
    }
    ticket.tables = allocate(ticket.blocks() * stage_.table_bytes());
  }

  void place_in_stream(Ticket& ticket) {
    const auto [records, done, total] = std::exchange(ticket.finish, {})();
    ticket.inputs.front() = records;
    ticket.frame = {std::exchange(placed_records_, placed_records_ + records.count), records.count};
    ticket.block_records = std::max<std::int64_t>(records.count, 1);
    const double share_left = total > 0 && done > 0 ? static_cast<double>(total - done) / static_cast<double>(done) : 1;
    ticket.records_after = static_cast<std::int64_t>(std::max(share_left, 0.0) * static_cast<double>(placed_records_));
    ticket.progress = {"reading", done, total};
  }

  void map(Ticket& ticket) { ticket.attempt = crew_->map(*ticket.worker, ticket); }

  void route(const Message& ticket, Dispatch::output_ports_type& outputs) {
    const bool is_back = ticket->worker != nullptr;
    if (is_back) crew_->finished(*ticket->worker, *ticket, ticket->attempt);
    if (!is_back) records_after_ = ticket->records_after;
    if (!crew_ || ticket->error || failed_ || ticket->frame.count == 0 ||
        (is_back && ticket->attempt == Attempt::Mapped)) {
      std::get<ToSink>(outputs).try_put(ticket);
    } else if (ticket->attempt == Attempt::Faulted) {
      ticket->worker = &crew_->assign_to_host(*ticket);
      std::get<ToHost>(outputs).try_put(ticket);
    } else {
      ready_records_ += ticket->frame.count;
      ready_.emplace(ticket->number, ticket);
    }

    for (; !ready_.empty(); ready_.erase(ready_.begin())) {
      const Message& next = ready_.begin()->second;
      next->worker = crew_->assign(*next, ready_records_ + records_after_);
      if (next->worker == nullptr) break;
      ready_records_ -= next->frame.count;
      (next->worker->station == nullptr ? std::get<ToHost>(outputs) : std::get<ToDevice>(outputs)).try_put(next);
    }
  }

  void prepare(Ticket& ticket) {
    ticket.commit = sink_.prepare(ticket);
    ticket.inputs.clear();
  }

  void commit(Ticket& ticket) {
    ticket.commit();
    for (std::size_t port = 0; port < totals_.size(); ++port) {
      if (stage_.ports[port].total == nullptr) continue;
      const auto* counts = reinterpret_cast<const std::int64_t*>(ticket.frame.rows[port]);
      totals_[port] = std::reduce(counts, counts + ticket.frame.count, totals_[port]);
    }
    runtime_.report(ticket.progress);
  }

  void retire(const Message& ticket) {
    unless_failed(&Job::commit, ticket);
    if (ticket->error && !failed_.exchange(true)) error_ = ticket->error;
    *ticket = {};  // nodes keep their last messages
  }

  Runtime& runtime_;
  const Stage& stage_;
  Sink& sink_;
  std::int64_t size_;
  Plan plan_;
  std::optional<Crew> crew_;
  std::unique_ptr<Stream> stream_;
  std::atomic<bool> failed_ = false;

  // Each group belongs to one serial node.
  std::int64_t next_split_records_;
  std::int64_t cut_records_ = 0;
  std::size_t cut_splits_ = 0;
  bool ended_ = false;

  std::int64_t placed_records_ = 0;

  std::map<std::size_t, Message> ready_;
  std::int64_t ready_records_ = 0;
  std::int64_t records_after_ = 0;

  std::vector<std::int64_t> totals_;
  std::exception_ptr error_;
};

}  // namespace

void run_job(Runtime& runtime, const Stage& stage, Sink& sink) {
  runtime.budget().trim();
  Job(runtime, stage, sink).run();
  runtime.budget().trim();
}

}  // namespace yoke
