// One job as a flow graph. Load, map and prepare run in parallel; cut, place and commit see the splits in order.
// A fixed number of tickets go round, which bounds the memory.
//
//   cut -> load -> place -> dispatcher <-> host, devices
//    ^                          |
//    +------- commit <------ prepare

#include "runtime/job.hpp"

#include <tbb/concurrent_queue.h>
#include <tbb/flow_graph.h>

#include <numeric>

#include "runtime/dispatcher.hpp"
#include "runtime/plan.hpp"
#include "runtime/reader.hpp"

namespace yoke {
namespace {

namespace flow = tbb::flow;
using Activity = Profile::Activity;

/// A split on its way through the graph.
struct Ticket : Split {
  Stream::Parse parse = {};
  Stream::Finish finish = {};
  /// The records that follow it; a guess, for a stream.
  std::int64_t records_after = 0;
  Progress progress = {};
  std::vector<std::shared_ptr<std::byte>> own_rows = {};
  Sink::Commit commit = {};
};
using Message = std::shared_ptr<Ticket>;

class Job {
 public:
  Job(Runtime& runtime, const Stage& stage, Sink& sink)
      : runtime_(runtime),
        stage_(stage),
        sink_(sink),
        number_(runtime.recorder().open_job()),
        size_(stage.source().size()),
        plan_(plan_job(stage, runtime.options(), runtime.budget(), sink.results() != nullptr)),
        loader_(2 * runtime.options().threads),
        totals_(stage.ports.size()) {
    if (size_ == Source::streamed) stream_ = stage.source().open();
  }

  EndedJob run() {
    run_graph();
    if (error_) std::rethrow_exception(error_);
    throw_if_cancelled(stop_);
    runtime_.recorder().change_job(number_, [&](Profile::Job& job) { job.records = committed_records_; });
    if (dispatcher_) dispatcher_->record();
    EndedJob ended{number_, {}};
    for (std::size_t port = 0; port < totals_.size(); ++port) {
      if (std::int64_t* total = stage_.ports[port].total) ended.counts.emplace_back(total, totals_[port]);
    }
    return ended;
  }

 private:
  /// The number of a ticket that came after the last split.
  static constexpr std::size_t unused = -1;
  using Node = flow::function_node<Message>;

  void run_graph() {
    auto number = [](const Message& ticket) { return ticket->number; };
    flow::graph graph;
    flow::function_node<std::function<void()>> on_host(graph, flow::unlimited, [](const auto& task) { task(); });
    flow::sequencer_node<Message> loaded(graph, number);
    flow::sequencer_node<Message> prepared(graph, number);
    Node load(graph, flow::unlimited, [&](const Message& ticket) {
      auto work = [this, ticket] { unless_stopped(&Job::load, ticket); };
      auto pass_on = [&loaded, ticket] { loaded.try_put(ticket); };
      if (!stream_ && !is_in_memory()) return loader_.run(graph, work, pass_on);
      work();
      pass_on();
    });
    Node cut(graph, flow::serial, [&](const Message& ticket) {
      auto work = [this, ticket] { next_ticket(ticket); };
      auto pass_on = [&load, ticket] { return ticket->number != unused && load.try_put(ticket); };
      if (stream_) return cutter_.run(graph, work, pass_on);
      work();
      pass_on();
    });
    Node prepare(graph, flow::unlimited,
                 [&](const Message& ticket) { prepared.try_put(unless_stopped(&Job::prepare, ticket)); });
    Node place(graph, flow::serial, [&](const Message& ticket) {
      unless_stopped(&Job::place, ticket);
      if (!dispatcher_) return void(prepare.try_put(ticket));
      dispatcher_->offer(ticket,
                         {ticket->records_after, window() * std::max(ticket->frame.count, plan_.split_records)});
    });
    auto issue_tickets = [&] {
      const std::int64_t splits = stream_ ? plan_.most_in_flight : divide_up(size_, plan_.split_records);
      const std::int64_t wanted = std::min(window(), splits);
      for (std::int64_t out = tickets_; out < wanted && !ended_; out = tickets_) {
        if (tickets_.compare_exchange_weak(out, out + 1)) cut.try_put(std::make_shared<Ticket>());
      }
    };
    Node commit(graph, flow::serial, [&](const Message& ticket) {
      retire(ticket);
      issue_tickets();
    });

    if (stage_.map) {
      auto hold = [&graph] {
        graph.reserve_wait();
        return std::shared_ptr<void>(&graph, [](flow::graph* held) { held->release_wait(); });
      };
      dispatcher_.emplace(
          runtime_, stage_, number_,
          Dispatcher::Ports{[&](const std::function<void()>& task) { on_host.try_put(task); },
                            [&](const auto& split) { prepare.try_put(std::static_pointer_cast<Ticket>(split)); }, hold,
                            [this] { return is_stopped(); }});
    }
    // An edge from a sequencer spawns a task, so nothing may throw between here and the wait.
    make_edge(loaded, place);
    make_edge(prepared, commit);
    issue_tickets();
    graph.wait_for_all();
  }

  bool is_stopped() const { return failed_ || stop_.stop_requested(); }
  bool is_in_memory() const {
    return std::ranges::all_of(stage_.ports, [](const Port& port) { return !port.source || port.source->in_memory(); });
  }
  std::int64_t window() const {
    return dispatcher_ && dispatcher_->is_spread() ? plan_.most_in_flight : plan_.splits_in_flight;
  }

  /// Errors travel with their splits, so that the job's error is the first in the order of the records.
  Message unless_stopped(void (Job::*work)(Ticket&), Message ticket) {
    try {
      if (!ticket->error && !is_stopped()) (this->*work)(*ticket);
    } catch (...) {
      ticket->error = std::current_exception();
    }
    return ticket;
  }

  void next_ticket(const Message& ticket) {
    if (!ended_) unless_stopped(&Job::cut, ticket);
    const bool is_used = ticket->error || (!ended_ && !is_stopped());
    ticket->number = is_used ? cut_splits_++ : unused;
    if (ticket->error || !is_used) ended_ = true;
  }

  void cut(Ticket& ticket) {
    if (stream_) {
      const Timed timed(runtime_.recorder(), Activity::Read, number_);
      ticket.parse = stream_->next();
      ended_ = !ticket.parse;
      return;
    }
    ticket.frame = {cut_records_, std::min(plan_.split_records, size_ - cut_records_)};
    ended_ = ticket.frame.count == 0;
    cut_records_ += ticket.frame.count;
    ticket.block_records = plan_.block_records;
    ticket.records_after = size_ - cut_records_;
    ticket.progress = {"mapping", cut_records_, size_};
  }

  void load(Ticket& ticket) {
    std::optional<Timed> timed;
    if (!is_in_memory()) timed.emplace(runtime_.recorder(), stream_ ? Activity::Parse : Activity::Read, number_);
    ticket.inputs.resize(stage_.ports.size());
    if (stream_) ticket.finish = std::exchange(ticket.parse, {})();
    for (std::size_t port = 0; port < stage_.ports.size() && !stream_; ++port) {
      const SourcePointer& source = stage_.ports[port].source;
      if (source) ticket.inputs[port] = source->read(ticket.frame.first, ticket.frame.count);
    }
  }

  void place(Ticket& ticket) {
    if (stream_) place_in_stream(ticket);
    if (ticket.number == 0 && !is_in_memory()) foresee_devices(runtime_, stage_, ticket.progress.total);
    Frame& frame = ticket.frame;
    frame.pool = ticket.inputs.front().pool;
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
    ticket.tables = tables_for(ticket);
  }

  /// Large tables are used again, since fresh pages cost more than clearing and merging them.
  std::shared_ptr<std::byte> tables_for(const Ticket& ticket) {
    const std::int64_t bytes = ticket.blocks() * stage_.table_bytes();
    if (stream_ || bytes < 1 << 20) return allocate(bytes);
    std::shared_ptr<std::byte> tables;
    if (!spare_tables_->try_pop(tables)) tables = allocate(bytes);  // no split is larger than an earlier one
    return {tables.get(), [tables, spare = spare_tables_](std::byte* /*tables*/) { spare->push(tables); }};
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

  void prepare(Ticket& ticket) {
    const Timed timed(runtime_.recorder(), Activity::Combine, number_);
    ticket.commit = sink_.prepare(ticket);
    ticket.inputs.clear();
  }

  void commit(Ticket& ticket) {
    const Timed timed(runtime_.recorder(), Activity::Combine, number_);
    ticket.commit();
    committed_records_ += ticket.frame.count;
    for (std::size_t port = 0; port < totals_.size(); ++port) {
      if (stage_.ports[port].total == nullptr) continue;
      const auto* counts = reinterpret_cast<const std::int64_t*>(ticket.frame.rows[port]);
      totals_[port] = std::reduce(counts, counts + ticket.frame.count, totals_[port]);
    }
    runtime_.report(ticket.progress);
  }

  void retire(const Message& ticket) {
    unless_stopped(&Job::commit, ticket);
    if (ticket->error && !failed_.exchange(true)) error_ = ticket->error;
    *ticket = {};  // nodes keep their last messages
    --tickets_;
  }

  Runtime& runtime_;
  const Stage& stage_;
  Sink& sink_;
  int number_;
  std::int64_t size_;
  Plan plan_;
  std::stop_token stop_ = detail::stop_token_of_thread();
  std::unique_ptr<Stream> stream_;
  std::optional<Dispatcher> dispatcher_;
  Reader cutter_{1};
  Reader loader_;
  std::atomic<std::int64_t> tickets_ = 0;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> failed_ = false;
  using Spares = tbb::concurrent_queue<std::shared_ptr<std::byte>>;
  std::shared_ptr<Spares> spare_tables_ = std::make_shared<Spares>();

  // Each group belongs to one serial step.
  std::int64_t cut_records_ = 0;
  std::size_t cut_splits_ = 0;

  std::int64_t placed_records_ = 0;

  std::int64_t committed_records_ = 0;
  std::vector<std::int64_t> totals_;
  std::exception_ptr error_;
};

}  // namespace

EndedJob run_job(Runtime& runtime, const Stage& stage, Sink& sink) {
  throw_if_cancelled(detail::stop_token_of_thread());
  runtime.budget().trim();
  EndedJob ended = Job(runtime, stage, sink).run();
  runtime.budget().trim();
  return ended;
}

}  // namespace yoke
