#include "compiler/analysis.hpp"

#include <utility>

namespace yoke::ir {

Analysis::Analysis(const Function& function, bool in_lanes) : uses_(function.registers.size()) {
  count(function.body, {nullptr, nullptr});
  bool changed = in_lanes;
  while (changed) changed = spread(function.body, nullptr, false);
}

void Analysis::count(const Block& block, Nesting nesting) {
  nesting_[&block] = nesting;
  auto mention = [&](Reg reg, const Block& where) {
    const Block*& scope = uses_[reg].scope;
    if (scope == nullptr) scope = &where;
    while (!within(&where, *scope)) scope = nesting_.at(scope).parent;
  };
  for (const Statement& s : block) {
    if (s.op == Op::If || s.op == Op::Loop || s.op == Op::Serial) {
      count(s.body, {&block, &s});
      count(s.otherwise, {&block, &s});
    }
    for (const Reg reg : s.operands) {
      ++uses_[reg].reads;
      mention(reg, block);
    }
    if (s.result != no_reg) {
      ++uses_[s.result].writes;
      uses_[s.result].definition = &s;
      mention(s.result, s.op == Op::Loop ? s.body : block);
    }
  }
}

bool Analysis::within(const Block* inner, const Block& outer) const {
  while (inner != nullptr && inner != &outer) inner = nesting_.at(inner).parent;
  return inner != nullptr;
}

bool Analysis::keeps_inactive_lanes(Reg reg, const Block& block) const {
  for (const Block* at = &block; at != uses_[reg].scope; at = nesting_.at(at).parent) {
    if (divergent(*nesting_.at(at).owner)) return true;
  }
  return false;
}

// Returns whether anything new was found. `under_divergence` speaks of the branches inside `loop` alone.
bool Analysis::spread(const Block& block, const Statement* loop, bool under_divergence) {
  bool changed = false;
  auto diverge = [&](const Statement& s) { changed = divergent_.insert(&s).second || changed; };
  auto vary = [&](Reg reg) { changed = !std::exchange(uses_[reg].varying, true) || changed; };
  for (const Statement& s : block) {
    const bool reads_varying = std::ranges::any_of(s.operands, [&](Reg reg) { return varying(reg); });
    if (s.op == Op::If) {
      if (reads_varying) diverge(s);
      changed = spread(s.body, loop, under_divergence || reads_varying) || changed;
      changed = spread(s.otherwise, loop, under_divergence || reads_varying) || changed;
    } else if (s.op == Op::Loop) {
      if (reads_varying) diverge(s);
      if (varying(s.operands[0])) vary(s.result);
      changed = spread(s.body, &s, false) || changed;
    } else if (s.op == Op::Break) {
      if (under_divergence) diverge(*loop);
    } else if (s.result != no_reg && (reads_varying || s.op == Op::Record || keeps_inactive_lanes(s.result, block))) {
      vary(s.result);
    }
  }
  return changed;
}

}  // namespace yoke::ir
