#include "compiler/verify.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>

#include "yoke/error.hpp"
#include "yoke/math.hpp"

namespace yoke::ir {
namespace {

constexpr std::int64_t unknown_trips = 4200;
constexpr std::int64_t most_trips = 70'000;

constexpr const char* mismatch =
    "a plain C++ variable changes inside a traced loop or ctx.when, or from one call to the next, where the kernel "
    "cannot follow it: declare it in the functor as auto name = ctx.var(first_value)";

using Hash = std::uint64_t;

Hash mix(Hash a, Hash b) { return random_bits(a, b); }

/// Runs statements on hashes. `digest` sums up everything that could be seen from outside.
struct Symbols {
  std::vector<Hash> values;
  Hash digest = 0;

  Hash hash(const Statement& s) const {
    Hash hash = mix(static_cast<Hash>(s.op) + (static_cast<Hash>(s.offset) << 8), s.immediate);
    if (!s.name.empty()) hash = mix(hash, std::hash<std::string_view>{}(s.name));
    for (const Reg operand : s.operands) hash = mix(hash, values[operand]);
    return hash;
  }

  void observe(const Statement& s) { digest = mix(digest, hash(s)); }

  void run(const Statement& s, const std::vector<Register>& registers) {
    if (s.result == no_reg) return observe(s);
    values.resize(registers.size());
    Hash& result = values[s.result];
    if (s.op == Op::Copy) {
      result = values[s.operands[0]];
    } else {
      result = mix(hash(s), s.op == Op::ArrayStore ? result : static_cast<Hash>(registers[s.result].type));
    }
  }
};

struct Plan {
  std::uint64_t seed;
  int trips;                      // of every loop; negative for random counts
  const Block* target = nullptr;  // an arm to reach, or the body of a loop to run to its real end
  std::int64_t inner_trips = 0;   // what the loops inside that one may spend on running to theirs
};

using Arms = boost::unordered_flat_set<const Block*>;

/// Runs the IR, choosing a way at every branch and loop test, and notes the choices for the functor to follow.
class Guide {
 public:
  Guide(const Function& function, const SharedBuffers& shared, const Plan& plan, Arms& taken)
      : function_(function), shared_(shared), plan_(plan), taken_(taken), known_(function.registers.size()) {
    symbols.values.resize(function.registers.size());
    run(function.body);
  }

  Symbols symbols;
  std::vector<bool> choices;

 private:
  /// Returns whether the block broke out of its loop.
  bool run(const Block& block) {
    for (const Statement& s : block) {
      if (s.op == Op::Break) return true;
      if (s.op == Op::If) {
        const Block& arm = choose_arm(s) ? s.body : s.otherwise;
        taken_.insert(&arm);
        reached_ = reached_ || &arm == plan_.target;
        if (run(arm)) return true;
      } else if (s.op == Op::Loop) {
        run_loop(s);
      } else if (s.op == Op::Serial) {
        symbols.observe(s);
        run(s.body);
      } else {
        symbols.run(s, function_.registers);
        if (s.result != no_reg) known_[s.result] = known_value(s);
      }
    }
    return false;
  }

  std::optional<std::int64_t> known_value(const Statement& s) const {
    if (is_float(function_.registers[s.result].type)) return {};
    if (s.op == Op::Constant) return s.immediate;
    if (s.op == Op::Copy || s.op == Op::Convert) return known_[s.operands[0]];
    if (s.op == Op::Rows && s.immediate >= shared_.first_buffer) {
      return shared_.entries[s.immediate - shared_.first_buffer].rows;
    }
    return {};
  }

  bool choose_arm(const Statement& s) {
    if (function_.registers[s.operands[0]].flag) return known_[s.operands[0]] == 1;
    symbols.observe(s);
    bool yes = (random() & 1U) != 0;
    if (plan_.target != nullptr) {
      auto owns_target = [&](const Statement& one) {
        return &one.body == plan_.target || &one.otherwise == plan_.target;
      };
      auto leads_there = [&](const Block& arm) {
        return !reached_ && (&arm == plan_.target || contains(arm, owns_target));
      };
      if (leads_there(s.body) || leads_there(s.otherwise)) {
        yes = leads_there(s.body);
      } else if (must_break(s.body) != must_break(s.otherwise)) {
        yes = must_break(s.otherwise);
      } else if (plan_.seed < 2) {
        yes = plan_.seed == 0;  // the same arm each time lets a counter in it climb
      }
    }
    choices.push_back(yes);
    return yes;
  }

  std::optional<std::int64_t> real_trips(const Statement& loop) const {
    if (loop.operands.size() < 2) return {};
    const auto begin = known_[loop.operands[0]];
    const auto end = known_[loop.operands[1]];
    if (!begin || !end || *begin < 0 || *begin > *end) return {};
    return std::min(*end - *begin, most_trips);
  }

  std::int64_t choose_trips(const Statement& loop) {
    const auto real = real_trips(loop);
    if (&loop.body == plan_.target) return real.value_or(unknown_trips);
    if (reached_ && real && *real > 0 && *real <= plan_.inner_trips) {
      plan_.inner_trips -= *real;
      return *real;
    }
    return plan_.trips >= 0 ? plan_.trips : static_cast<std::int64_t>(random() % 5);
  }

  void run_loop(const Statement& loop) {
    symbols.observe(loop);
    const Hash start = symbols.hash(loop);
    const std::int64_t trips = choose_trips(loop);
    reached_ = reached_ || &loop.body == plan_.target;
    known_[loop.result].reset();
    for (std::int64_t trip = 0;; ++trip) {
      choices.push_back(trip < trips);
      symbols.values[loop.result] = mix(start, trip);
      if (trip == trips || run(loop.body)) return;
    }
  }

  Hash random() { return random_bits(plan_.seed, ++draws_); }

  const Function& function_;
  const SharedBuffers& shared_;
  Plan plan_;
  Arms& taken_;
  std::vector<std::optional<std::int64_t>> known_;  // integers that are the same for every record
  std::uint64_t draws_ = 0;
  bool reached_ = false;  // the plan's target
};

/// Runs the functor along a guide's choices.
class Follower final : public Replay {
 public:
  Follower(SharedBuffers& shared, const std::vector<bool>& choices) : Replay(shared), choices_(choices) {}

  bool agrees_with(const Guide& guide) const {
    return next_ == choices_.size() && symbols_.digest == guide.symbols.digest;
  }

  void record(const Statement& statement) override { symbols_.run(statement, registers()); }

  bool fork(Reg condition) override {
    symbols_.observe({.op = Op::If, .operands = {condition}});
    return next_choice();
  }

  void open_loop(const Statement& loop) override {
    symbols_.observe(loop);
    symbols_.values.resize(registers().size());
    loops_.push_back({loop.result, symbols_.hash(loop), 0});
  }
  bool loop_continues() override {
    const Loop& loop = loops_.back();
    symbols_.values[loop.index] = mix(loop.start, loop.trip);
    return next_choice();
  }
  void next_iteration() override { ++loops_.back().trip; }
  void close_loop() override { loops_.pop_back(); }

  Arm open_region(const Statement& region) override {
    symbols_.observe(region);
    return region.op == Op::Serial || next_choice() ? Arm::Then : Arm::Otherwise;
  }
  void close_region() override {}

 private:
  struct Loop {
    Reg index;
    Hash start;
    std::int64_t trip;
  };

  bool next_choice() {
    if (next_ < choices_.size()) return choices_[next_++];
    refuse(mismatch);
    return false;
  }

  const std::vector<bool>& choices_;
  std::size_t next_ = 0;
  Symbols symbols_;
  std::vector<Loop> loops_;
};

}  // namespace

void verify(const Function& function, const std::function<void()>& functor, SharedBuffers& shared) {
  Arms taken;
  auto check = [&](const Plan& plan) {
    const Guide guide(function, shared, plan, taken);
    Follower follower(shared, guide.choices);
    follower.run(functor);
    if (!follower.agrees_with(guide)) throw TraceError(mismatch);
  };

  check({0, 0});
  for (std::uint64_t seed = 1; seed <= 24; ++seed) check({seed, seed <= 12 ? 1 + int(seed % 2) : -1});
  // The loops within an emit are Yoke's own.
  Arms in_emits;
  walk(function.body, [&](const Statement& s) {
    if (s.op == Op::Serial) walk(s.body, [&](const Statement& inner) { in_emits.insert(&inner.body); });
    if (s.op != Op::Loop || in_emits.contains(&s.body)) return;
    auto holds = [&](Op op) { return contains(s.body, [&](const Statement& inner) { return inner.op == op; }); };
    check({0, 1, &s.body, holds(Op::Loop) ? unknown_trips : 0});
    for (std::uint64_t seed = 1; seed < 3 && holds(Op::If); ++seed) check({seed, 1, &s.body});
  });
  // Chance does not find an arm that lies under many conditions.
  walk(function.body, [&](const Statement& s) {
    for (const Block* arm : {&s.body, &s.otherwise}) {
      if (s.op == Op::If && !taken.contains(arm)) check({taken.size(), 2, arm});
    }
  });
}

}  // namespace yoke::ir
