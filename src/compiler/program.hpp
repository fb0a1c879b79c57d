#pragma once

// The IR: structured statements over typed, mutable registers. It has no `return` and no `continue`.

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/gpu_plan.hpp"
#include "yoke/ir/record.hpp"
#include "yoke/stage.hpp"

namespace yoke::ir {

using Reg = int;
inline constexpr Reg no_reg = -1;

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  Op op;
  Reg result = no_reg;
  bool declares = false;  // `result` is a new variable
  boost::container::static_vector<Reg, 3> operands = {};
  std::int64_t immediate = 0;
  std::int64_t offset = 0;
  std::string_view name = {};
  Block body = {};
  Block otherwise = {};
};

struct Register {
  Type type;
  int elements = -1;  // of a local array
  bool flag = false;  // made by the tracer to steer control flow; the functor never branched on it

  bool is_array() const { return elements >= 0; }
  bool operator==(const Register&) const = default;
};

struct Function {
  Block body;
  std::vector<Register> registers;

  Reg add(const Register& reg) {
    registers.push_back(reg);
    return static_cast<Reg>(registers.size()) - 1;
  }
};

/// One kernel. `map` runs per record; `clear` and `merge` run per key of the combiner's table. In a keyed
/// stage, `hash` and `merge` run per emitted row.
struct Program {
  std::vector<Buffer> buffers;
  Function map;
  Function clear;
  Function merge;
  Function hash = {};
  TableSize table = TableSize::None;
};

inline bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }

inline Statement declare_constant(Reg reg, std::int64_t bits) {
  return {.op = Op::Constant, .result = reg, .declares = true, .immediate = bits};
}

inline bool emits_records(const Program& program) {
  return program.buffers[Buffer::emitted].role == Buffer::Role::Emitted;
}
inline bool has_floats(const Function& function) {
  return std::ranges::any_of(function.registers, is_float, &Register::type);
}
inline bool is_emit(const Statement& s) { return s.op == Op::Serial; }

/// Which operand of a Load or Store is the row.
inline std::size_t row_operand(const Statement& s) { return s.op == Op::Store ? 1 : 0; }

/// Whether the statement acts on anything but its result.
inline bool has_effect(const Statement& s) {
  return s.op == Op::Store || s.op == Op::Fault || (s.op == Op::Call && s.result == no_reg);
}

/// Calls `visit` with the statement and every statement inside it, outer ones first.
template <class S, class Visit>
  requires std::is_same_v<std::remove_const_t<S>, Statement>
void walk(S& statement, const Visit& visit) {
  visit(statement);
  for (auto& inner : statement.body) walk(inner, visit);
  for (auto& inner : statement.otherwise) walk(inner, visit);
}
template <class B, class Visit>
  requires std::is_same_v<std::remove_const_t<B>, Block>
void walk(B& block, const Visit& visit) {
  for (auto& statement : block) walk(statement, visit);
}

/// Calls `visit` with every register that `code` reads or writes.
template <class Code, class Visit>
void for_each_register(Code& code, const Visit& visit) {
  walk(code, [&](auto& s) {
    for (auto& reg : s.operands) visit(reg);
    if (s.result != no_reg) visit(s.result);
  });
}

template <class Code, class Test>
bool contains(const Code& code, const Test& test) {
  bool found = false;
  walk(code, [&](const Statement& s) { found = found || test(s); });
  return found;
}

/// Whether the statement can leave the loop around it.
inline bool may_break(const Statement& s) {
  if (s.op != Op::If) return s.op == Op::Break;
  return std::ranges::any_of(s.body, may_break) || std::ranges::any_of(s.otherwise, may_break);
}

inline bool must_break(const Block& block) { return !block.empty() && block.back().op == Op::Break; }

template <class Code, class Map>
void rename(Code& code, const Map& names) {
  for_each_register(code, [&](Reg& reg) {
    if (const auto found = names.find(reg); found != names.end()) reg = found->second;
  });
}

inline void append(Block& to, Block from) { std::ranges::move(from, std::back_inserter(to)); }

}  // namespace yoke::ir
