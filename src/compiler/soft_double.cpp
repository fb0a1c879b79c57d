#include "compiler/soft_double.hpp"

#include <fmt/core.h>

#include <array>

#include "yoke/error.hpp"

namespace yoke::ir {
namespace {

std::string_view soft_conversion(Type from, Type to) {
  // In the order of Type.
  constexpr std::array<std::string_view, 11> narrowing{"f64_to_bool",
                                                       "f64_to_char",
                                                       "f64_to_uchar",
                                                       "f64_to_short",
                                                       "f64_to_ushort",
                                                       "f64_to_int",
                                                       "f64_to_uint",
                                                       "f64_to_long",
                                                       "f64_to_ulong",
                                                       "f64_to_float",
                                                       ""};
  if (from == Type::F64) return narrowing[static_cast<int>(to)];
  return from == Type::F32 ? "f64_from_float" : from == Type::U64 ? "f64_from_ulong" : "f64_from_long";
}

std::string_view soft_math(std::string_view name) {
  constexpr std::string_view prefix = "f64_";
  for (const std::string_view soft : {"f64_ceil", "f64_copysign", "f64_fabs", "f64_floor", "f64_fma", "f64_fmod",
                                      "f64_round", "f64_sqrt", "f64_trunc"}) {
    if (soft.substr(prefix.size()) == name) return soft;
  }
  throw TraceError(fmt::format(
      "the device has no double precision, and yoke::{} is not emulated: call it on a float, or use another device",
      name));
}

/// The function that does what `s` does with doubles; empty if `s` only moves their bits.
std::string_view soft_function(const Statement& s, Type from, Type to) {
  switch (s.op) {
    case Op::Convert:
      return soft_conversion(from, to);
    case Op::Call:
      return soft_math(s.name);
    case Op::Negate:
      return "f64_negate";
    case Op::Add:
      return "f64_add";
    case Op::Subtract:
      return "f64_subtract";
    case Op::Multiply:
      return "f64_multiply";
    case Op::Divide:
      return "f64_divide";
    case Op::Less:
      return "f64_less";
    case Op::LessEqual:
      return "f64_less_equal";
    case Op::Equal:
      return "f64_equal";
    case Op::NotEqual:
      return "f64_not_equal";
    default:
      return {};
  }
}

}  // namespace

void lower_doubles(Function& function) {
  walk(function.body, [&](Statement& s) {
    if (s.operands.empty() || s.result == no_reg) return;
    const Type from = function.registers[s.operands[0]].type;
    const Type to = function.registers[s.result].type;
    if (from != Type::F64 && to != Type::F64) return;
    if (const std::string_view name = soft_function(s, from, to); !name.empty()) {
      s.op = Op::Call;
      s.name = name;
    }
  });
  for (Register& reg : function.registers) {
    if (reg.type == Type::F64) reg.type = Type::U64;
  }
}

}  // namespace yoke::ir
