#include "compiler/sink.hpp"

#include "compiler/analysis.hpp"

namespace yoke::ir {
namespace {

struct OpenArm {
  Block* block;
  boost::unordered_flat_map<Reg, int> reads = {};
  /// Last first.
  Block arrivals = {};

  void count_reads(const Statement& statement) {
    walk(statement, [&](const Statement& s) {
      for (const Reg reg : s.operands) ++reads[reg];
    });
  }
};

/// Only the counts of `uses` are read, which no move changes.
void sink(Block& block, const Analysis& uses) {
  auto is_fixed = [&](Reg reg) { return uses[reg].writes == 1; };
  std::vector<OpenArm> arms;
  for (auto s = block.rbegin(); s != block.rend(); ++s) {
    if (s->op == Op::If) {
      for (Block* arm : {&s->body, &s->otherwise}) {
        arms.push_back({arm});
        for (const Statement& inner : *arm) arms.back().count_reads(inner);
      }
    }
    if (s->op > Op::Load || !is_fixed(s->result) || !std::ranges::all_of(s->operands, is_fixed)) continue;
    const auto user =
        std::ranges::find_if(arms, [&](OpenArm& arm) { return arm.reads[s->result] == uses[s->result].reads; });
    if (user == arms.end()) continue;
    user->count_reads(*s);
    user->arrivals.push_back(*s);
    s->result = no_reg;
  }
  for (OpenArm& arm : arms) arm.block->insert(arm.block->begin(), arm.arrivals.rbegin(), arm.arrivals.rend());
  std::erase_if(block, [](const Statement& s) { return s.op <= Op::Load && s.result == no_reg; });
  for (Statement& s : block) {
    if (s.op == Op::Serial) continue;  // it reads what it writes
    sink(s.body, uses);
    sink(s.otherwise, uses);
  }
}

}  // namespace

void sink_into_branches(Function& function) { sink(function.body, Analysis(function, false)); }

}  // namespace yoke::ir
