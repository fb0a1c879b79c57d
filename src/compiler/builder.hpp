#pragma once

#include <utility>

#include "compiler/program.hpp"

namespace yoke::ir {

/// Appends statements to one block of a function, for the passes that write IR of their own.
struct Builder {
  Function& function;
  Block& block;

  Builder in(Block& other) const { return {function, other}; }
  Type type(Reg reg) const { return function.registers[reg].type; }

  Reg constant(std::int64_t bits, Type type = Type::I32) const {
    return block.emplace_back(declare_constant(function.add({type}), bits)).result;
  }
  /// The result has the type of the last operand, unless it is a comparison's.
  Reg compute(Op op, std::initializer_list<Reg> operands) const {
    const bool compares = op >= Op::Less && op <= Op::NotEqual;
    return define({.op = op, .operands = operands}, compares ? Type::Bool : type(operands.end()[-1]));
  }
  Reg convert(Reg reg, Type to) const {
    return type(reg) == to ? reg : define({.op = Op::Convert, .operands = {reg}}, to);
  }
  Reg least(Reg a, Reg b) const { return compute(Op::Select, {compute(Op::Less, {a, b}), a, b}); }
  /// How many steps lead from `begin` to `end` or past it.
  Reg steps(Reg begin, Reg end, Reg step) const {
    const Reg one = constant(1, type(end));
    const Reg last = compute(Op::Divide, {compute(Op::Subtract, {compute(Op::Subtract, {end, begin}), one}), step});
    return compute(Op::Select,
                   {compute(Op::Less, {begin, end}), compute(Op::Add, {last, one}), constant(0, type(end))});
  }
  Reg record() const { return define({Op::Record}, Type::I64); }
  /// A variable of the kernel's frame.
  Reg named(std::string_view name, Type type) const { return define({.op = Op::Call, .name = name}, type); }
  void assign(Reg to, Reg value) const { block.push_back({.op = Op::Copy, .result = to, .operands = {value}}); }

  Reg load(Type type, int buffer, Reg row, std::int64_t offset = 0) const {
    return define({.op = Op::Load, .operands = {row}, .immediate = buffer, .offset = offset}, type);
  }
  void store(Reg value, int buffer, Reg row, std::int64_t offset = 0) const {
    block.push_back({.op = Op::Store, .operands = {value, row}, .immediate = buffer, .offset = offset});
  }

  /// These give the new statement, which lasts until the block grows again.
  Statement& branch(Reg condition) const {
    return block.emplace_back(Statement{.op = Op::If, .operands = {condition}});
  }
  Statement& loop(Reg begin, Reg end) const {
    return block.emplace_back(Statement{Op::Loop, function.add({type(end)}), true, {begin, end}});
  }

  Reg define(Statement s, Type type) const {
    s.result = function.add({type});
    s.declares = true;
    return block.emplace_back(std::move(s)).result;
  }
};

/// Replaces each statement for which `test` holds, at any depth, by what `write(statement, builder)` appends.
template <class Test, class Write>
void replace(Function& function, Block& block, const Test& test, const Write& write) {
  for (Statement& s : std::exchange(block, {})) {
    if (test(s)) {
      write(s, Builder{function, block});
      continue;
    }
    replace(function, s.body, test, write);
    replace(function, s.otherwise, test, write);
    block.push_back(std::move(s));
  }
}

/// Drops every store, fault and emit.
inline void drop_effects(Function& function) {
  replace(
      function, function.body, [](const Statement& s) { return has_effect(s) || s.op == Op::Serial; },
      [](auto&&...) {});
}

inline int add_buffer(std::vector<Buffer>& buffers, const Buffer& buffer) {
  buffers.push_back(buffer);
  return static_cast<int>(buffers.size()) - 1;
}

}  // namespace yoke::ir
