#include "compiler/simplify.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

namespace yoke::ir {
namespace {

/// Replaces a copy by its source wherever neither changes while the copy is in use.
class CopyPropagation {
 public:
  explicit CopyPropagation(Function& function)
      : writes_(function.registers.size()), reads_(function.registers.size()), source_(function.registers.size()) {
    std::iota(source_.begin(), source_.end(), 0);
    number(function.body);
    position_ = 0;
    rewrite(function.body);
  }

 private:
  // Statements are numbered in the order in which they are written.
  void number(const Block& block) {
    for (const Statement& s : block) {
      const int position = position_++;
      ends_.push_back(0);
      for (const Reg reg : s.operands) reads_[reg].push_back(position);
      if (s.result != no_reg) writes_[s.result].push_back(position);
      number(s.body);
      number(s.otherwise);
      ends_[position] = position_;
    }
  }

  void rewrite(Block& block) {
    std::vector<int> starts{position_};
    for (std::size_t i = 0; i < block.size(); ++i) starts.push_back(ends_[starts.back()]);
    for (Statement& s : block) {
      const int position = position_++;
      for (Reg& reg : s.operands) reg = source_[reg];
      if (s.op == Op::Copy && is_alias(s, position, starts)) source_[s.result] = s.operands[0];
      rewrite(s.body);
      rewrite(s.otherwise);
    }
  }

  /// `starts` holds the position of each statement of the copy's block, and the block's end.
  bool is_alias(const Statement& copy, int position, const std::vector<int>& starts) const {
    const std::vector<int>& reads = reads_[copy.result];
    if (writes_[copy.result].size() != 1 || reads.empty()) return false;
    if (reads.front() < position || reads.back() >= starts.back()) return false;
    const auto after_last_use = std::ranges::upper_bound(starts, reads.back());
    const bool last_use_is_simple = *after_last_use - after_last_use[-1] == 1;
    const int end = *after_last_use - (last_use_is_simple ? 1 : 0);
    const std::vector<int>& changes = writes_[copy.operands[0]];
    const auto next_change = std::ranges::upper_bound(changes, position);
    return next_change == changes.end() || *next_change >= end;
  }

  std::vector<std::vector<int>> writes_;
  std::vector<std::vector<int>> reads_;
  std::vector<int> ends_;
  std::vector<Reg> source_;
  int position_ = 0;
};

class DeadCode {
 public:
  explicit DeadCode(Function& function) : used_(function.registers.size()) {
    do {
      changed_ = false;
      mark(function.body);
    } while (changed_);
    sweep(function.body);
  }

 private:
  /// Whether the statement matters for a reason other than a break.
  bool works(const Statement& s) const {
    return contains(s, [&](const Statement& inner) {
      return has_effect(inner) || (inner.op != Op::Loop && inner.result != no_reg && used_[inner.result]);
    });
  }
  bool needed(const Statement& s) const { return works(s) || may_break(s); }

  void mark(const Block& block) {
    for (auto s = block.rbegin(); s != block.rend(); ++s) {
      if (!needed(*s)) continue;
      for (const Reg reg : s->operands) {
        changed_ = changed_ || !used_[reg];
        used_[reg] = true;
      }
      mark(s->body);
      mark(s->otherwise);
    }
  }

  void sweep(Block& block) {
    std::erase_if(block, [&](const Statement& s) { return !needed(s); });
    for (Statement& s : block) {
      sweep(s.body);
      sweep(s.otherwise);
    }
  }

  std::vector<bool> used_;
  bool changed_ = false;
};

/// A traced value starts as 0 and is often overwritten at once; this drops such a first value.
void drop_overwritten(Block& block) {
  boost::unordered_flat_map<Reg, Statement*> unread;
  for (Statement& s : block) {
    if (s.op == Op::Copy && s.operands[0] != s.result) {
      if (const auto earlier = unread.find(s.result); earlier != unread.end()) earlier->second->result = no_reg;
    }
    for_each_register(s, [&](Reg reg) { unread.erase(reg); });
    if (s.op == Op::Constant && s.declares) unread[s.result] = &s;
    drop_overwritten(s.body);
    drop_overwritten(s.otherwise);
  }
  std::erase_if(block, [](const Statement& s) { return s.op == Op::Constant && s.result == no_reg; });
}

}  // namespace

void simplify(Function& function) {
  drop_overwritten(function.body);
  const CopyPropagation propagated(function);
  const DeadCode swept(function);
}

}  // namespace yoke::ir
