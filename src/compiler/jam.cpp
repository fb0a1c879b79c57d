#include "compiler/jam.hpp"

#include <span>

#include "compiler/analysis.hpp"
#include "compiler/builder.hpp"

namespace yoke::ir {
namespace {

bool is_loop(const Statement& s) { return s.op == Op::Loop; }

bool can_jam(const Function& function, const Analysis& analysis, const Statement& loop) {
  auto plain_loop = [&](const Statement& s) {
    return is_loop(s) && s.operands.size() == 2 && !analysis.divergent(s) && std::ranges::none_of(s.body, may_break);
  };
  if (!plain_loop(loop) || function.registers[loop.result].type != Type::I32) return false;
  const auto inner = std::ranges::find_if(loop.body, is_loop);
  if (inner == loop.body.end() || !plain_loop(*inner) || contains(inner->body, is_loop)) return false;

  auto local = [&](Reg reg) { return analysis.within(analysis[reg].scope, loop.body); };
  if (!std::ranges::all_of(inner->operands, [&](Reg reg) { return !local(reg) || analysis.invariant(reg); })) {
    return false;
  }

  // What follows the inner loop stays in order. What comes before it moves ahead of earlier iterations' endings.
  boost::unordered_flat_set<Reg> written_late;
  for (const Statement& late : std::span(inner + 1, loop.body.end())) {
    if (contains(late, is_loop)) return false;
    walk(late, [&](const Statement& s) {
      if (s.result != no_reg && !local(s.result)) written_late.insert(s.result);
    });
  }
  auto cannot_move = [&](const Statement& s) {
    return has_effect(s) || s.op == Op::Array || (s.result != no_reg && !local(s.result)) ||
           std::ranges::any_of(s.operands, [&](Reg reg) { return written_late.contains(reg); });
  };
  return std::none_of(loop.body.begin(), inner + 1, [&](const Statement& s) { return contains(s, cannot_move); });
}

class Jammer {
 public:
  Jammer(Function& function, int factor, bool in_lanes)
      : function_(function), analysis_(function, in_lanes), factor_(factor) {}

  bool jammed = false;

  Block rewrite(const Block& block) {
    Block code;
    for (const Statement& s : block) {
      if (can_jam(function_, analysis_, s)) {
        jam(s, code);
      } else if (s.op == Op::Serial) {
        code.push_back(s);
      } else {
        code.push_back({s.op, s.result, s.declares, s.operands, s.immediate, s.offset, s.name, rewrite(s.body),
                        rewrite(s.otherwise)});
      }
    }
    return code;
  }

 private:
  void jam(const Statement& loop, Block& code) {
    jammed = true;
    const Builder out{function_, code};
    const Reg begin = loop.operands[0];
    const Reg end = loop.operands[1];
    const Reg factor = out.constant(factor_);
    const Reg last = out.compute(Op::Select, {out.compute(Op::Less, {begin, end}), end, begin});
    const Reg groups = out.compute(Op::Divide, {out.compute(Op::Subtract, {last, begin}), factor});

    const Reg zero = out.constant(0);
    Statement outer{Op::Loop, function_.add({Type::I32}), true, {zero, groups}};
    const Builder each = out.in(outer.body);
    const Reg base = each.compute(Op::Add, {begin, each.compute(Op::Multiply, {outer.result, factor})});
    const auto inner_at = std::ranges::find_if(loop.body, is_loop) - loop.body.begin();
    Statement inner{Op::Loop, function_.add(Register(function_.registers[loop.body[inner_at].result])), true};
    Block endings;
    for (int turn = 0; turn < factor_; ++turn) {
      boost::unordered_flat_map<Reg, Reg> names{{loop.result, each.compute(Op::Add, {base, each.constant(turn)})},
                                                {loop.body[inner_at].result, inner.result}};
      for_each_register(loop.body, [&](Reg reg) {
        if (analysis_.within(analysis_[reg].scope, loop.body) && !names.contains(reg)) {
          names[reg] = function_.add(Register(function_.registers[reg]));
        }
      });
      Block copy = loop.body;
      rename(copy, names);
      inner.operands = copy[inner_at].operands;
      outer.body.insert(outer.body.end(), copy.begin(), copy.begin() + inner_at);
      append(inner.body, std::move(copy[inner_at].body));
      endings.insert(endings.end(), copy.begin() + inner_at + 1, copy.end());
    }
    outer.body.push_back(std::move(inner));
    append(outer.body, std::move(endings));
    code.push_back(std::move(outer));

    Statement rest = loop;
    rest.operands[0] = out.compute(Op::Add, {begin, out.compute(Op::Multiply, {groups, factor})});
    code.push_back(std::move(rest));
  }

  Function& function_;
  Analysis analysis_;
  int factor_;
};

}  // namespace

bool unroll_and_jam(Function& function, int factor, bool in_lanes) {
  if (factor < 2) return false;
  Jammer jammer(function, factor, in_lanes);
  function.body = jammer.rewrite(function.body);
  return jammer.jammed;
}

}  // namespace yoke::ir
