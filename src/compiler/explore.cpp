#include "compiler/explore.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>

#include "compiler/merge.hpp"
#include "yoke/error.hpp"

namespace yoke::ir {
namespace {

constexpr int replay_budget = 4096;
constexpr std::size_t branches_per_path = 256;
constexpr std::size_t steps_per_path = 200'000;

/// The way taken at each decision of a path, in order.
using Choices = std::vector<Arm>;

/// Records one path: it follows `choices`, and takes the first way at every later decision. A loop is a decision
/// between tracing its body, after which the path ends, and skipping it to trace what follows.
class Path final : public Replay {
 public:
  enum class Kind : std::uint8_t { Statement, Fork, Loop, Region, EarlyExit };
  struct Step {
    Kind kind;
    Statement statement;
  };

  Path(SharedBuffers& shared, Choices choices) : Replay(shared), choices_(std::move(choices)) {}

  std::vector<Step> steps;

  void record(const Statement& statement) override {
    if (steps.size() == steps_per_path) {
      refuse("the functor unrolls into too long a kernel: write its long loops as for (auto i : ctx.range(n))");
    }
    steps.push_back({Kind::Statement, statement});
  }

  bool fork(Reg condition) override {
    if (++branches_ > branches_per_path) {
      refuse(
          "a while or for loop tests a traced value: write for (auto i : ctx.range(n)), or "
          "for (auto i : ctx.repeat()) with a break");
    }
    return decide(Kind::Fork, {.op = Op::If, .operands = {condition}}) == Arm::Then;
  }

  void open_loop(const Statement& loop) override { entered_.push_back(decide(Kind::Loop, loop) == Arm::Then); }
  bool loop_continues() override { return entered_.back(); }
  void next_iteration() override { mute(); }
  void close_loop() override {
    if (leave()) steps.push_back({Kind::EarlyExit, {.op = Op::Break}});
  }

  Arm open_region(const Statement& region) override {
    const Arm arm = decide(Kind::Region, region);
    entered_.push_back(arm != Arm::Neither);
    return arm;
  }
  void close_region() override {
    if (leave()) mute();
  }

 private:
  Arm decide(Kind kind, const Statement& statement) {
    steps.push_back({kind, statement});
    return decisions_ < choices_.size() ? choices_[decisions_++] : Arm::Then;
  }

  bool leave() {
    const bool entered = entered_.back();
    entered_.pop_back();
    return entered;
  }

  Choices choices_;
  std::size_t decisions_ = 0;
  std::size_t branches_ = 0;
  std::vector<bool> entered_;  // for each open loop or region
};

/// A place on a path. `names` gives the function's register for each that the path has made so far.
struct Cursor {
  std::shared_ptr<const Path> path;
  std::size_t step = 0;
  Choices choices = {};
  std::vector<Reg> names = {};
};

/// One way to leave a loop early. The body sets `flag`, hands over its variables in `carriers` and breaks;
/// `continuation` runs after the loop.
struct Exit {
  Reg flag;
  std::vector<Reg> carriers;
  Block continuation;  // starts with a copy of each carrier
};

struct OpenLoop {
  OpenLoop* outer;
  std::size_t first_name;
  std::vector<Exit> exits = {};
};

class Explorer {
 public:
  Explorer(const std::function<void()>& functor, SharedBuffers& shared) : functor_(functor), shared_(shared) {}

  Function run() {
    function_.body = follow({replay({})}, nullptr);
    return std::move(function_);
  }

 private:
  std::shared_ptr<const Path> replay(const Choices& choices) {
    if (++replays_ > replay_budget) {
      throw TraceError(fmt::format(
          "the functor has over {} paths, since each branch in a row doubles them: use yoke::min, yoke::max, "
          "yoke::select or ctx.when(condition, then, otherwise), and ctx.repeat() for a while loop",
          replay_budget));
    }
    auto path = std::make_shared<Path>(shared_, choices);
    path->run(functor_);
    return path;
  }

  /// Goes on from the decision just behind `at`, along `arm`.
  Cursor take(Cursor at, Arm arm) {
    at.choices.push_back(arm);
    if (arm == Arm::Then) return at;
    auto path = replay(at.choices);
    auto same = [](const Path::Step& a, const Path::Step& b) {
      return a.kind == b.kind && a.statement.op == b.statement.op && a.statement.result == b.statement.result;
    };
    if (path->steps.size() < at.step ||
        !std::equal(path->steps.data(), path->steps.data() + at.step, at.path->steps.data(), same)) {
      throw TraceError("the functor does something else each time it is called: it must not change what it captures");
    }
    at.path = std::move(path);
    return at;
  }

  /// All the code from `at` to the end of the functor, or of the body that `at` lies in.
  Block follow(Cursor at, OpenLoop* loop) {
    Block code;
    while (at.step < at.path->steps.size()) {
      auto [kind, statement] = at.path->steps[at.step++];
      if (statement.declares) at.names.push_back(function_.add(at.path->registers()[statement.result]));
      for_each_register(statement, [&](Reg& reg) { reg = at.names[reg]; });
      switch (kind) {
        case Path::Kind::Statement:
          code.push_back(std::move(statement));
          break;
        case Path::Kind::Region:
          statement.body = follow(take(at, Arm::Then), nullptr);
          if (statement.op == Op::If) statement.otherwise = follow(take(at, Arm::Otherwise), nullptr);
          code.push_back(std::move(statement));
          at = take(std::move(at), Arm::Neither);
          break;
        case Path::Kind::Fork: {
          Block yes = follow(take(at, Arm::Then), loop);
          Block no = follow(take(at, Arm::Otherwise), loop);
          append(code, merge_paths(function_, statement.operands[0], std::move(yes), std::move(no)));
          return code;
        }
        case Path::Kind::Loop:
          append(code, follow_loop(std::move(statement), at, loop));
          return code;
        case Path::Kind::EarlyExit:
          if (loop == nullptr) throw TraceError("loops must end in the reverse order of their starts: use range-for");
          append(code, follow_exit(at, *loop));
          return code;
      }
    }
    return code;
  }

  Block follow_loop(Statement statement, const Cursor& at, OpenLoop* outer) {
    OpenLoop loop{outer, at.names.size() - 1};
    statement.body = follow(take(at, Arm::Then), &loop);
    if (statement.operands.size() == 1 && loop.exits.empty()) {
      throw TraceError("a ctx.repeat() loop has no break that a traced value decides: count with ctx.var");
    }
    Block after = follow(take(at, Arm::Neither), outer);
    Block code;
    for (Exit& exit : loop.exits) {
      code.push_back(declare_constant(exit.flag, 0));
      for (const Reg carrier : exit.carriers) code.push_back(declare_constant(carrier, 0));
      after = merge_paths(function_, exit.flag, std::move(exit.continuation), std::move(after));
    }
    code.push_back(std::move(statement));
    append(code, std::move(after));
    return code;
  }

  /// Traces what follows an early exit, files it with the loop, and returns the code that leaves the body.
  Block follow_exit(const Cursor& at, OpenLoop& loop) {
    Block rest = follow(at, loop.outer);

    const std::span of_body = std::span(at.names).subspan(loop.first_name);
    std::vector<Reg> carried;
    boost::unordered_flat_map<Reg, Reg> copies;
    Block continuation;
    for_each_register(rest, [&](Reg reg) {
      if (!std::ranges::binary_search(of_body, reg) || copies.contains(reg)) return;
      if (function_.registers[reg].is_array()) throw TraceError("a ctx.array outlives its loop: declare it outside");
      carried.push_back(reg);
      copies[reg] = function_.add({function_.registers[reg].type});
      continuation.push_back({.op = Op::Copy, .result = copies[reg], .declares = true, .operands = {no_reg}});
    });
    rename(rest, copies);
    append(continuation, std::move(rest));

    auto read_from = [&](const std::vector<Reg>& carriers) {
      for (std::size_t i = 0; i < carriers.size(); ++i) continuation[i].operands[0] = carriers[i];
    };
    auto exit = std::ranges::find_if(loop.exits, [&](const Exit& known) {
      if (known.carriers.size() != carried.size()) return false;
      read_from(known.carriers);
      return equivalent(function_, known.continuation, continuation);
    });
    if (exit == loop.exits.end()) {
      exit = loop.exits.insert(exit, {function_.add({.type = Type::Bool, .flag = true}), {}, {}});
      for (const Reg reg : carried) exit->carriers.push_back(function_.add({function_.registers[reg].type}));
      read_from(exit->carriers);
      exit->continuation = std::move(continuation);
    }

    Block code;
    for (std::size_t i = 0; i < carried.size(); ++i) {
      code.push_back({.op = Op::Copy, .result = exit->carriers[i], .operands = {carried[i]}});
    }
    code.push_back({.op = Op::Constant, .result = exit->flag, .immediate = 1});
    code.push_back({.op = Op::Break});
    return code;
  }

  const std::function<void()>& functor_;
  SharedBuffers& shared_;
  Function function_;
  int replays_ = 0;
};

}  // namespace

Function explore(const std::function<void()>& functor, SharedBuffers& shared) {
  return Explorer(functor, shared).run();
}

}  // namespace yoke::ir
