#include "compiler/expressions.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace yoke::ir {
namespace {

using fmt::format;

constexpr std::int64_t transposed_bytes_limit = 512 << 10;
constexpr int inlining_distance = 12;

template <class Float, class Bits>
std::string float_literal(Bits bits, std::string_view suffix) {
  const auto number = std::bit_cast<Float>(bits);
  if (!std::isfinite(number)) {
    return sizeof(Float) == 4 ? format("as_float({:#x}U)", bits) : format("as_double({:#x}UL)", bits);
  }
  const Float size = std::fabs(number);
  std::string digits = format("{}.0", static_cast<int>(std::min<Float>(size, 1e6)));
  if (size != std::floor(size) || size > 1e6) {
    std::array<char, 32> hex{};
    digits = "0x" + std::string(hex.data(), std::to_chars(hex.begin(), hex.end(), size, std::chars_format::hex).ptr);
  }
  return std::signbit(number) ? format("(-{}{})", digits, suffix) : format("{}{}", digits, suffix);
}

std::string literal(Type type, std::int64_t bits) {
  if (type == Type::Bool) return bits != 0 ? "true" : "false";
  if (type == Type::F32) return float_literal<float>(static_cast<std::uint32_t>(bits), "f");
  if (type == Type::F64) return float_literal<double>(static_cast<std::uint64_t>(bits), "");
  if (type == Type::I32 && bits <= INT32_MAX) return format("{}", bits);
  if (type == Type::I32 && bits > 0xffff0000) return format("({})", static_cast<std::int32_t>(bits));
  if (type == Type::I64 && bits >= 0) return format("{}L", bits);
  if (type == Type::U32) return format("{}U", bits);
  return format("(({}){:#x}UL)", type_name(type), static_cast<std::uint64_t>(bits));
}

std::string_view symbol(Op op) {
  constexpr std::string_view symbols[] = {"-", "!", "~",  "+",  "-", "*",  "/",  "%", "&",
                                          "|", "^", "<<", ">>", "<", "<=", "==", "!="};
  return symbols[static_cast<int>(op) - static_cast<int>(Op::Negate)];
}

bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

std::string_view memory_type(Type type) { return type_name(type == Type::Bool ? Type::U8 : type); }

}  // namespace

std::string_view type_name(Type type) {
  constexpr std::string_view names[] = {"bool", "char", "uchar", "short", "ushort", "int",
                                        "uint", "long", "ulong", "float", "double"};
  return names[static_cast<int>(type)];
}

std::string buffer_name(int buffer) {
  if (buffer == Buffer::table) return "table";
  return buffer == Buffer::other_table ? "other" : format("buffer{}", buffer);
}

Expressions::Expressions(const Function& function, const std::vector<Buffer>& buffers, Lanes lanes)
    : function_(function),
      buffers_(buffers),
      lanes_(lanes),
      analysis_(function, lanes.width > 1),
      inlined_(function.registers.size()) {
  choose_inlined(function.body);
  if (lanes.width > 1) choose_transposed();
}

// A value that is used once moves to its use if only other such values are computed on the way.
void Expressions::choose_inlined(const Block& block) {
  for (auto s = block.begin(); s != block.end(); ++s) {
    choose_inlined(s->body);
    choose_inlined(s->otherwise);
    const Reg reg = s->result;
    if (reg == no_reg || s->op > Op::ArrayLoad || s->op == Op::Array) continue;
    inlined_[reg] = analysis_.invariant(reg) || analysis_.is(reg, Op::Record);
    if (inlined_[reg] || analysis_[reg].reads != 1 || analysis_[reg].writes != 1 || needs_each_lane(*s)) continue;
    for (auto user = s + 1; user != block.end() && user - s <= inlining_distance; ++user) {
      if (std::ranges::find(user->operands, reg) != user->operands.end()) {
        inlined_[reg] = user->op != Op::Loop;
        break;
      }
      if (user->result == no_reg || user->op > Op::ArrayLoad || analysis_[user->result].writes != 1) break;
    }
  }
}

void Expressions::choose_transposed() {
  boost::unordered_flat_map<int, std::int64_t> bytes_read;
  auto visit = [&](const auto& self, const Block& block) -> void {
    for (const Statement& s : block) {
      if (s.op == Op::Serial) continue;
      self(self, s.body);
      self(self, s.otherwise);
      if (s.op != Op::Load || s.operands.size() != 2 || !any_varying(s) || needs_each_lane(s) ||
          buffers_[s.immediate].grain > 0)
        continue;
      const auto buffer = static_cast<int>(s.immediate);
      const std::int64_t row_bytes = buffers_[buffer].row_bytes;
      bytes_read[buffer] += analysis_.is(s.operands[1], Op::Constant) ? size_of(type(s.result)) : row_bytes;
      if (2 * bytes_read[buffer] >= row_bytes && row_bytes * lanes_.count() <= transposed_bytes_limit &&
          type(s.result) != Type::Bool) {
        transposed_[buffer] = type(s.result);
      }
    }
  };
  visit(visit, function_.body);
}

bool Expressions::any_varying(const Statement& s) const {
  return std::ranges::any_of(s.operands, [&](Reg reg) { return analysis_.varying(reg); });
}

bool Expressions::needs_each_lane(const Statement& s) const {
  if (s.op == Op::ArrayLoad || s.op == Op::ArrayStore) return analysis_.varying(s.operands[1]);
  if (s.op != Op::Load) return false;
  const Reg row = s.operands[0];
  const bool own_row = analysis_.is(row, Op::Record) && buffers_[s.immediate].role == Buffer::Role::Records;
  return (analysis_.varying(row) && !own_row) || (s.operands.size() == 2 && analysis_.varying(s.operands[1]));
}

std::string Expressions::variable(Reg reg, int packet) const {
  const bool per_packet = analysis_.varying(reg) && !function_.registers[reg].is_array();
  return per_packet ? format("v{}_{}", reg, packet) : format("v{}", reg);
}

std::string Expressions::value(Reg reg, int packet) const {
  const bool varying = analysis_.varying(reg);
  if (varying && packet == one_lane) {
    if (analysis_.is(reg, Op::Record)) return "(record + lane)";
    return type(reg) == Type::Bool ? format("(v{}_lanes[lane] != 0)", reg) : format("v{}_lanes[lane]", reg);
  }
  return inlined_[reg] ? result(*analysis_[reg].definition, packet) : variable(reg, packet);
}

std::string Expressions::splat(const std::string& scalar, Type type) const {
  return format("(({})({}{}))", vector_type(type), type == Type::Bool ? "-(int)" : "", scalar);
}

std::string Expressions::vector(Reg reg, int packet) const {
  return analysis_.varying(reg) ? value(reg, packet) : splat(value(reg, packet), type(reg));
}

std::string Expressions::result(const Statement& s, int packet) const {
  if (packet == one_lane || !analysis_.varying(s.result)) return scalar_result(s, packet);
  if (any_varying(s) || s.op == Op::Record) return vector_result(s, packet);
  return splat(scalar_result(s, packet), type(s.result));
}

std::string Expressions::address(const Statement& s, Type type, const std::string& row) const {
  const Buffer& buffer = buffers_[s.immediate];
  const std::int64_t row_bytes = buffer.row_bytes;
  std::int64_t offset = s.offset;
  std::string bytes = (buffer.is_local ? "(local uchar*)" : "") + buffer_name(static_cast<int>(s.immediate));
  if (buffer.is_by_address()) {
    bytes += format(" + ({} - {}_origin)", row, bytes);
  } else if (buffer.grain > 0) {
    bytes += format(" + IN_TILE({}, {}, {})", row, row_bytes, buffer.grain);
    offset = offset / buffer.grain * buffer.grain * tile_records + offset % buffer.grain;
  } else if (row != "0L") {
    bytes += row_bytes == 1 ? format(" + {}", row) : format(" + {} * {}", row, row_bytes);
  }
  if (offset != 0) bytes += format(" + {}", offset);
  return format("{}({}, {})", buffer.is_local ? "LOCAL_AT" : "AT", memory_type(type), bytes);
}

std::string Expressions::element(const Statement& s, int packet) const {
  if (s.op == Op::ArrayLoad || s.op == Op::ArrayStore) {
    const Reg array = s.op == Op::ArrayLoad ? s.operands[0] : s.result;
    const std::string at = format("v{}[{}]", array, value(s.operands[1], packet));
    return analysis_.varying(array) ? format("(({}*){})[lane]", lane_type(type(array)), at) : at;
  }
  const std::size_t row = row_operand(s);
  return format("{}[{}]", address(s, type(s.op == Op::Load ? s.result : s.operands[0]), value(s.operands[row], packet)),
                column(s, packet));
}

std::string Expressions::column(const Statement& s, int packet) const {
  if (s.operands.size() == row_operand(s) + 1) return "0";
  const std::string number = value(s.operands.back(), packet);
  return buffers_[s.immediate].grain > 0 ? format("{} * {}", number, tile_records) : number;
}

std::string Expressions::scalar_result(const Statement& s, int packet) const {
  const Type to = type(s.result);
  std::vector<std::string> in;
  if (s.op < Op::Load) {
    for (const Reg reg : s.operands) in.push_back(value(reg, packet));
  }
  switch (s.op) {
    case Op::Constant:
      return literal(to, s.immediate);
    case Op::Copy:
      return in[0];
    case Op::Convert:
      return to == Type::Bool ? format("({} != 0)", in[0]) : format("(({}){})", type_name(to), in[0]);
    case Op::Reinterpret:
      return format("as_{}({})", type_name(to), in[0]);
    case Op::Select:
      return format("({} ? {} : {})", in[0], in[1], in[2]);
    case Op::Call:
      return in.empty() ? std::string(s.name) : format("{}({})", s.name, fmt::join(in, ", "));
    case Op::Record:
      return lanes_.width > 1 ? "(record + lane)" : "record";
    case Op::First:
      return "first";
    case Op::Rows:
      return buffer_name(static_cast<int>(s.immediate)) + "_rows";
    case Op::Load:
    case Op::ArrayLoad:
      return to == Type::Bool ? format("({} != 0)", element(s, packet)) : element(s, packet);
    default:
      return in.size() == 1 ? format("({}{})", symbol(s.op), in[0]) : format("({} {} {})", in[0], symbol(s.op), in[1]);
  }
}

std::string Expressions::blend(const std::string& mask, const std::string& yes, const std::string& no,
                               Type type) const {
  // A vector condition must have lanes as wide as the values.
  constexpr Type same_size[] = {Type::I8, Type::I16, Type::I32, Type::I32, Type::I64};
  const Type condition = type == Type::Bool ? Type::I32 : same_size[size_of(type) / 2];
  if (condition == Type::I32) return format("({} ? {} : {})", mask, yes, no);
  return format("(CONVERT({}, {}) ? {} : {})", vector_type(condition), mask, yes, no);
}

std::string Expressions::vector_result(const Statement& s, int packet) const {
  if (s.op == Op::Record) return format("(record + {} + LANE_NUMBERS)", packet * lanes_.width);
  if (s.op == Op::Load) return vector_load(s, packet);
  if (s.op == Op::ArrayLoad) return format("v{}[{}][{}]", s.operands[0], value(s.operands[1], packet), packet);

  const Type to = type(s.result);
  const Type from = type(s.operands[0]);
  std::vector<std::string> in;
  for (const Reg reg : s.operands) in.push_back(vector(reg, packet));
  auto as_mask = [&](const std::string& test) {
    return size_of(from) == 4 ? test : format("CONVERT({}, {})", vector_type(Type::Bool), test);
  };
  if ((s.op == Op::Divide || s.op == Op::Remainder) && !is_float(to) && !mask.empty() &&
      !analysis_.is(s.operands[1], Op::Constant)) {
    in[1] = blend(format("{}_{}", mask, packet), in[1], splat("1", to), to);  // an inactive lane must not trap
  }
  switch (s.op) {
    case Op::Copy:
      return in[0];
    case Op::Convert:
      if (to == Type::Bool) return as_mask(format("({} != {})", in[0], splat("0", from)));
      return format("CONVERT({}, {}{})", vector_type(to), from == Type::Bool ? "-" : "", in[0]);
    case Op::Reinterpret:
      return format("as_{}({})", vector_type(to), in[0]);
    case Op::Select:
      return blend(in[0], in[1], in[2], to);
    case Op::Call:
      return format("{}({})", s.name, fmt::join(in, ", "));
    case Op::Not:
      return format("(~{})", in[0]);
    default:
      if (in.size() == 1) return format("({}{})", symbol(s.op), in[0]);
      const std::string text = format("({} {} {})", in[0], symbol(s.op), in[1]);
      return is_comparison(s.op) ? as_mask(text) : text;
  }
}

/// The bytes from one record's member to the next record's.
std::int64_t Expressions::stride(const Statement& s) const {
  const Buffer& buffer = buffers_[s.immediate];
  return buffer.grain > 0 ? buffer.grain : buffer.row_bytes;
}

bool Expressions::contiguous(const Statement& s, Type type) const {
  return stride(s) == size_of(type) && type != Type::Bool && analysis_.is(s.operands[row_operand(s)], Op::Record);
}

std::string Expressions::packet_address(const Statement& s, Type type, int packet) const {
  return address(s, type, format("(record + {})", packet * lanes_.width));
}

// Each lane reads its own record, and all of a packet's records exist, so no mask is needed.
std::string Expressions::vector_load(const Statement& s, int packet) const {
  const Type to = type(s.result);
  const auto buffer = static_cast<int>(s.immediate);
  const std::string at = column(s, packet);
  if (transposed_.contains(buffer)) return format("{}_lanes[{}][{}]", buffer_name(buffer), at, packet);
  const std::string first = format("{} + {}", packet_address(s, to, packet), at);
  if (contiguous(s, to)) return format("LOAD({}, {})", vector_type(to), first);
  const std::string lanes =
      format("STRIDED({}{}, {}, {})", memory_type(to), lanes_.width, first, stride(s) / size_of(to));
  return to == Type::Bool ? format("(CONVERT({}, {}) != 0)", vector_type(to), lanes) : lanes;
}

}  // namespace yoke::ir
