#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "compiler/program.hpp"

namespace yoke::ir {

/// What the passes and the writer need to know about a function, which must not change while this is in use.
///
/// When several records run in lanes, a register is *varying* if it may differ between them, and a branch or loop is
/// *divergent* if they may go different ways through it.
class Analysis {
 public:
  struct Use {
    int reads = 0;
    int writes = 0;
    const Statement* definition = nullptr;  // the last write
    const Block* scope = nullptr;           // the innermost block that holds every mention
    bool varying = false;
  };

  Analysis(const Function& function, bool in_lanes);

  const Use& operator[](Reg reg) const { return uses_[reg]; }
  bool varying(Reg reg) const { return uses_[reg].varying; }
  bool divergent(const Statement& s) const { return divergent_.contains(&s); }

  /// Whether `reg` is written once, by `op`.
  bool is(Reg reg, Op op) const { return uses_[reg].writes == 1 && uses_[reg].definition->op == op; }
  /// Whether `reg` has one value throughout the kernel.
  bool invariant(Reg reg) const { return is(reg, Op::Constant) || is(reg, Op::Rows) || is(reg, Op::First); }
  /// Whether a write to `reg` in `block` must leave the inactive lanes as they are.
  bool keeps_inactive_lanes(Reg reg, const Block& block) const;
  /// Whether `inner` is `outer` or lies inside it.
  bool within(const Block* inner, const Block& outer) const;

 private:
  struct Nesting {
    const Block* parent;
    const Statement* owner;
  };

  void count(const Block& block, Nesting nesting);
  bool spread(const Block& block, const Statement* loop, bool under_divergence);

  std::vector<Use> uses_;
  boost::unordered_flat_map<const Block*, Nesting> nesting_;
  boost::unordered_flat_set<const Statement*> divergent_;
};

}  // namespace yoke::ir
