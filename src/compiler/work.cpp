// Walks the IR once with an estimate of each integer, and weights each statement by how often a record runs it.

#include "compiler/work.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "base/views.hpp"

namespace yoke {
namespace {

using namespace ir;

/// It spreads through arithmetic as ignorance does.
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

constexpr double unknown_trips = 4;
constexpr double recheck_odds = 1.0 / 128;
constexpr double transcendental_operations = 10;
/// The records of a vector or a warp, which share a load from one place.
constexpr double records_in_step = 16;
constexpr std::int64_t largest_cached_bytes = 4 << 20;

bool is_loop(const Statement& s) { return s.op == Op::Loop; }

/// Which registers matter for more than addresses and the bounds of loops.
class DataFlow {
 public:
  explicit DataFlow(const Function& function) : function_(function), is_data_(function.registers.size()) {
    while (std::exchange(changed_, false)) mark(function.body);
  }

  bool is_indexing(const Statement& s) const {
    const bool is_affine =
        s.op == Op::Copy || s.op == Op::Convert || s.op == Op::Add || s.op == Op::Subtract || s.op == Op::Multiply;
    return is_affine && !is_float(function_.registers[s.operands[0]].type) && !is_data_[s.result];
  }

 private:
  void mark(const Block& block) {
    for (auto s = block.rbegin(); s != block.rend(); ++s) {
      mark(s->body);
      mark(s->otherwise);
      if (s->op == Op::Load || s->op == Op::ArrayLoad || s->op == Op::Loop || is_indexing(*s)) continue;
      const bool is_store = s->op == Op::Store || s->op == Op::ArrayStore;
      for (const Reg reg : std::span(s->operands.data(), is_store ? 1 : s->operands.size())) {
        changed_ = changed_ || !is_data_[reg];
        is_data_[reg] = true;
      }
    }
  }

  const Function& function_;
  std::vector<bool> is_data_;
  bool changed_ = true;
};

double operations_of(const Statement& s) {
  static constexpr std::array<std::string_view, 8> instructions{"ceil",     "copysign", "fabs", "floor",
                                                                "popcount", "round",    "sqrt", "trunc"};
  if (s.op != Op::Call) return s.op >= Op::Negate && s.op <= Op::NotEqual ? 1 : 0;
  if (s.name == "fma") return 2;
  return std::ranges::count(instructions, s.name) > 0 ? 1 : transcendental_operations;
}

/// Whether the arm is the way out of a loop or of the record.
bool gives_up(const Block& arm) { return must_break(arm) || std::ranges::count(arm, Op::Fault, &Statement::op) > 0; }

/// Whether the arm only goes over the answer of an earlier loop again, as the slow path of yoke::nearest does.
bool rechecks(const Block& arm, const Block& other, bool follows_loop) {
  return follows_loop && other.empty() && contains(arm, is_loop) && !contains(arm, has_effect);
}

double odds_of_body(const Statement& branch, bool follows_loop) {
  if (gives_up(branch.body) != gives_up(branch.otherwise)) return gives_up(branch.body) ? 0 : 1;
  if (rechecks(branch.body, branch.otherwise, follows_loop)) return recheck_odds;
  if (rechecks(branch.otherwise, branch.body, follows_loop)) return 1 - recheck_odds;
  return 0.5;
}

double sampled_length(const Layout& layout, const Layout::View& view, const std::byte* rows, std::int64_t count) {
  const std::int64_t taken = std::min<std::int64_t>(count, 64);
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < taken; ++i) sum += view_at(rows + i * count / taken * layout.bytes, view).size;
  return taken > 0 ? static_cast<double>(sum) / taken : unknown;
}

class WorkCounter {
 public:
  WorkCounter(const Trace& traced, const Stage& stage, const Frame& sample)
      : traced_(traced),
        stage_(stage),
        sample_(sample),
        function_(traced.program.map),
        flow_(function_),
        estimates_(function_.registers.size()) {
    find_writes(function_.body);
  }

  Work count() {
    for (int port = 0; port < std::ssize(stage_.ports); ++port) work_.memory_bytes += record_bytes(port);
    count(function_.body, 1);
    return work_;
  }

 private:
  struct Estimate {
    double mean = unknown;
    /// Between records.
    bool varies = true;
    const Block* first_written_in = nullptr;
    /// A loop or a branch changes it, so one pass over the code cannot follow it.
    bool is_carried = false;
  };

  void find_writes(const Block& block) {
    for (const Statement& s : block) {
      find_writes(s.body);
      find_writes(s.otherwise);
      if (s.result == no_reg) continue;
      Estimate& written = estimates_[s.result];
      if (written.first_written_in == nullptr) written.first_written_in = &block;
      written.is_carried = written.is_carried || written.first_written_in != &block;
    }
  }

  void count(const Block& block, double weight) {
    bool follows_loop = false;
    for (const Statement& s : block) {
      if (s.result != no_reg && !estimates_[s.result].is_carried) estimates_[s.result] = {mean_of(s), varies(s)};
      if (s.op == Op::Loop) {
        count(s.body, weight * trips(s));
        follows_loop = true;
      } else if (s.op == Op::If) {
        const double odds = odds_of_body(s, follows_loop);
        count(s.body, weight * odds);
        count(s.otherwise, weight * (1 - odds));
      } else if (s.op == Op::Serial) {
        if (stage_.emitted && !stage_.keyed) work_.memory_bytes += weight * stage_.emitted->bytes;
        in_emit_ = true;
        count(s.body, weight);
        in_emit_ = false;
      } else if (s.op == Op::Load || s.op == Op::Store) {
        count_access(s, weight);
      } else if (operations_of(s) > 0 && !flow_.is_indexing(s)) {
        work_.operations += weight * operations_of(s);
        if (type_of(s.operands[0]) == Type::F64) work_.double_operations += weight * operations_of(s);
      }
    }
  }

  void count_access(const Statement& s, double weight) {
    const bool is_load = s.op == Op::Load;
    const double bytes =
        weight * size_of(type_of(is_load ? s.result : s.operands[0])) / (is_load && !varies(s) ? records_in_step : 1);
    work_.cache_bytes += bytes;
    const auto buffer = static_cast<int>(s.immediate);
    if (rows_of(buffer) * traced_.program.buffers[buffer].row_bytes > largest_cached_bytes) work_.memory_bytes += bytes;
  }

  double trips(const Statement& loop) const {
    const double length = operand(loop, 1) - operand(loop, 0);
    if (in_emit_ && loop.operands.size() == 1) return 1;  // the search of a hash table
    if (std::isnan(length)) return unknown_trips;
    return std::max(length, 0.0) / (std::ranges::any_of(loop.body, may_break) ? 2 : 1);
  }

  double mean_of(const Statement& s) const {
    if (is_float(type_of(s.result))) return unknown;
    switch (s.op) {
      case Op::Constant:
        return static_cast<double>(type_of(s.result) == Type::I32 ? static_cast<int>(s.immediate) : s.immediate);
      case Op::Copy:
      case Op::Convert:
        return operand(s, 0);
      case Op::Add:
        return operand(s, 0) + operand(s, 1);
      case Op::Subtract:
        return operand(s, 0) - operand(s, 1);
      case Op::Multiply:
        return operand(s, 0) * operand(s, 1);
      case Op::Divide:
        return operand(s, 1) == 0 ? unknown : operand(s, 0) / operand(s, 1);
      case Op::Loop:
        return (operand(s, 0) + operand(s, 1) - 1) / 2;
      case Op::Rows:
        return rows_of(static_cast<int>(s.immediate));
      case Op::Load:
        return loaded_length(s);
      default:
        return unknown;
    }
  }

  bool varies(const Statement& s) const {
    if (s.op == Op::Record || s.op == Op::Array) return true;
    if (s.op == Op::Load && traced_.program.buffers[s.immediate].role != Buffer::Role::Shared) return true;
    return std::ranges::any_of(s.operands, [&](Reg reg) { return estimates_[reg].varies; });
  }

  /// Of a broadcast or the combiner's table.
  double rows_of(int buffer) const {
    if (buffer == Buffer::table) return static_cast<double>(stage_.keys);
    const int entry = buffer - traced_.shared.first_buffer;
    return entry < 0 ? unknown : static_cast<double>(traced_.shared.entries[entry].rows);
  }

  double loaded_length(const Statement& load) const {
    for (int port = 0; port < std::ssize(stage_.ports); ++port) {
      if (load.immediate != Buffer::of_port(port)) continue;
      for (const Layout::View& view : stage_.ports[port].layout.views) {
        if (load.offset == view.offset + std::int64_t{offsetof(RawView, size)}) return mean_length(port, view);
      }
    }
    return unknown;
  }

  double mean_length(int port, const Layout::View& view) const {
    const auto& source = stage_.ports[port].source;
    const Layout& layout = stage_.ports[port].layout;
    if (!source) return unknown;
    if (source->pool_bytes() > 0) {
      // The views of one record are taken to be equally long, as a sparse row's indices and values are.
      double element_bytes = 0;
      for (const Layout::View& any : layout.views) element_bytes += any.element->bytes;
      return source->pool_bytes() / element_bytes / source->size();
    }
    if (!source->in_memory())
      return sample_.count > 0 ? sampled_length(layout, view, sample_.rows[port], sample_.count) : unknown;
    return sampled_length(layout, view, source->read(0, source->size()).rows.get(), source->size());
  }

  double record_bytes(int port) const {
    double bytes = stage_.ports[port].layout.bytes;
    for (const Layout::View& view : stage_.ports[port].layout.views) {
      const double length = mean_length(port, view);
      bytes += (std::isnan(length) ? unknown_trips : length) * view.element->bytes;
    }
    return bytes;
  }

  double operand(const Statement& s, std::size_t i) const {
    return i < s.operands.size() ? estimates_[s.operands[i]].mean : unknown;
  }
  Type type_of(Reg reg) const { return function_.registers[reg].type; }

  const Trace& traced_;
  const Stage& stage_;
  const Frame& sample_;
  const Function& function_;
  DataFlow flow_;
  std::vector<Estimate> estimates_;
  bool in_emit_ = false;
  Work work_;
};

}  // namespace

Work count_work(const Trace& traced, const Stage& stage, const Frame& sample) {
  return WorkCounter(traced, stage, sample).count();
}

double computing_seconds(const Work& work, const Ceilings& ceilings) {
  // About the integer instructions of one operation in kernels/soft_double.cl.
  constexpr double emulated_double_cost = 150;
  const double double_ceiling =
      ceilings.double_operations > 0 ? ceilings.double_operations : ceilings.operations / emulated_double_cost;
  return (work.operations - work.double_operations) / ceilings.operations + work.double_operations / double_ceiling;
}

double moving_seconds(const Work& work, const Ceilings& ceilings) { return work.memory_bytes / ceilings.memory_bytes; }

}  // namespace yoke
