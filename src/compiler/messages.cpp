#include "compiler/messages.hpp"

#include <map>

#include "base/arithmetic.hpp"
#include "compiler/analysis.hpp"
#include "compiler/builder.hpp"
#include "compiler/simplify.hpp"

namespace yoke::ir {
namespace {

/// A counted payload starts with its record and the emit that sent it.
constexpr std::int64_t site_at = 4;
constexpr std::int64_t header_bytes = 8;

bool is_on_table(const Statement& s) { return (s.op == Op::Load || s.op == Op::Store) && s.immediate == Buffer::table; }

/// What an emit does once its key has passed the test, as the key's owner will run it.
struct Delivery {
  Block code;
  /// What it reads of the map's: definitions that it can repeat, and the rest by their offsets in the payload.
  Block repeated = {};
  std::map<Reg, std::int64_t> carried = {};
  std::int64_t bytes = 0;
};

/// An emit ends in `if (key < table_rows) combine; else fault`.
Delivery delivery_of(const Statement& emit, const Function& map, const Analysis& analysis, Reg row,
                     std::int64_t bytes) {
  const Block& code = emit.body.back().body;
  Delivery delivery{code};
  walk(delivery.code, [&](Statement& s) {
    if (is_on_table(s)) s.operands[row_operand(s)] = row;
  });
  boost::unordered_flat_set<Reg> seen{row};
  for_each_register(delivery.code, [&](Reg reg) {
    if (!seen.insert(reg).second || analysis.within(analysis[reg].scope, code)) return;
    if (analysis.invariant(reg) || analysis.is(reg, Op::Record))
      return delivery.repeated.push_back(*analysis[reg].definition);
    const Register& info = map.registers[reg];
    delivery.carried[reg] = bytes = round_up(bytes, size_of(info.type));
    bytes += std::int64_t{size_of(info.type)} * (info.is_array() ? info.elements : 1);
  });
  delivery.bytes = bytes;
  return delivery;
}

void write_payload(const Delivery& delivery, int payloads, Reg message, const Builder& out) {
  for (const auto& [reg, offset] : delivery.carried) {
    const Register info = out.function.registers[reg];
    if (!info.is_array()) {
      out.store(reg, payloads, message, offset);
      continue;
    }
    const Reg size = out.constant(info.elements);
    Statement& loop = out.loop(out.constant(0), size);
    const Builder each = out.in(loop.body);
    each.store(each.define({.op = Op::ArrayLoad, .operands = {reg, loop.result}}, info.type), payloads, message,
               offset);
    loop.body.back().operands.push_back(loop.result);
  }
}

void read_payload(Delivery delivery, int payloads, Reg message, const Builder& out) {
  append(out.block, std::move(delivery.repeated));
  for (const auto& [reg, offset] : delivery.carried) {
    if (!out.function.registers[reg].is_array())
      out.block.push_back({Op::Load, reg, true, {message}, payloads, offset});
  }
  walk(delivery.code, [&](Statement& s) {
    if (s.op != Op::ArrayLoad || !delivery.carried.contains(s.operands[0])) return;
    s = {Op::Load, s.result, s.declares, {message, s.operands[1]}, payloads, delivery.carried.at(s.operands[0])};
  });
  append(out.block, std::move(delivery.code));
}

/// The trips of a loop that is the first to touch the table, and touches one column in each; otherwise 0.
std::int64_t separate_columns(const Block& code, const Analysis& analysis) {
  const auto loop = std::ranges::find_if(code, [](const Statement& s) { return contains(s, is_on_table); });
  if (loop == code.end() || loop->op != Op::Loop || loop->operands.size() != 2) return 0;
  auto is_known = [&](Reg reg) { return analysis.is(reg, Op::Constant); };
  if (!std::ranges::all_of(loop->operands, is_known) || analysis[loop->operands[0]].definition->immediate != 0)
    return 0;
  const bool is_tangled = contains(loop->body, [&](const Statement& s) {
    if (s.op == Op::Break || (s.result != no_reg && !analysis.within(analysis[s.result].scope, loop->body)))
      return true;
    if (!is_on_table(s)) return false;
    const Reg column = s.operands.back();
    return s.operands.size() != row_operand(s) + 2 || s.offset != 0 || !analysis.is(column, Op::Convert) ||
           analysis[column].definition->operands[0] != loop->result;
  });
  return is_tangled ? 0 : analysis[loop->operands[1]].definition->immediate;
}

/// Deals the columns of that loop to the team, and leaves what follows it to the first member.
void divide_among_team(Function& function, Block& code, std::int64_t columns, int team) {
  const auto at = std::ranges::find_if(code, [](const Statement& s) { return contains(s, is_on_table); });
  Statement loop = std::move(*at);
  const Block rest(at + 1, code.end());
  code.erase(at, code.end());

  const Builder out{function, code};
  const Reg member = out.named("member", Type::I32);
  const Reg trips = out.constant(divide_up(columns, team));
  Statement& dealt = out.loop(out.constant(0), trips);
  const Builder each = out.in(dealt.body);
  const Reg passed = each.compute(Op::Multiply, {dealt.result, each.constant(team)});
  dealt.body.push_back({Op::Add, loop.result, true, {passed, member}});
  each.branch(each.compute(Op::Less, {loop.result, loop.operands[1]})).body = std::move(loop.body);
  out.branch(out.compute(Op::Equal, {member, out.constant(0)})).body = rest;
}

Function counting(Function map, int starts) {
  Block body;
  const Reg count = Builder{map, body}.constant(0);
  replace(map, map.body, is_emit, [&](const Statement& /*emit*/, const Builder& out) {
    out.assign(count, out.compute(Op::Add, {count, out.constant(1)}));
  });
  drop_effects(map);
  append(body, std::exchange(map.body, {}));
  map.body = std::move(body);
  const Builder out{map, map.body};
  out.store(count, starts, out.record());
  simplify(map);
  return map;
}

class Sender {
 public:
  Sender(Function& map, Messages& messages) : map_(map), messages_(messages), row_(map.add({Type::I64})) {
    const Analysis analysis(map, false);
    walk(map.body, [&](const Statement& s) {
      if (!is_emit(s)) return;
      deliveries_.push_back(delivery_of(s, map, analysis, row_, is_counted() ? header_bytes : 0));
      keys_.push_back(analysis[s.body.back().operands[0]].definition->operands[0]);
      columns_.push_back(separate_columns(s.body.back().body, analysis));
    });
    // A few columns for each member keep several of its loads in flight.
    if (!columns_.empty())
      messages.team = static_cast<int>(power_of_two_below(std::min<std::int64_t>(std::ranges::min(columns_) / 4, 32)));
  }

  std::int64_t payload_bytes() const {
    std::int64_t bytes = 0;
    for (const Delivery& delivery : deliveries_) bytes = std::max(bytes, delivery.bytes);
    return bytes <= 4 ? round_up(bytes, 4) : round_up(bytes, 8);
  }

  Function combine() const {
    Function function{{}, map_.registers};
    const Builder out{function, function.body};
    function.body.push_back({.op = Op::Call, .result = row_, .declares = true, .name = "row"});
    const Reg message = out.named("message", Type::I64);
    for (std::size_t site = 0; site < deliveries_.size(); ++site) {
      Delivery delivery = deliveries_[site];
      if (messages_.team > 1) divide_among_team(function, delivery.code, columns_[site], messages_.team);
      Block code;
      read_payload(std::move(delivery), messages_.payloads, message, out.in(code));
      if (deliveries_.size() == 1) {
        append(function.body, std::move(code));
        continue;
      }
      // Two emits may read one value.
      std::map<Reg, Reg> names;
      for_each_register(code, [&](Reg reg) {
        if (reg != row_ && reg != message && !names.contains(reg))
          names[reg] = function.add(Register(function.registers[reg]));
      });
      rename(code, names);
      const Reg sent_from = out.load(Type::I32, messages_.payloads, message, site_at);
      out.branch(out.compute(Op::Equal, {sent_from, out.constant(static_cast<std::int64_t>(site))})).body =
          std::move(code);
    }
    return function;
  }

  void rewrite_map() {
    Block body = std::exchange(map_.body, {});
    const Builder top{map_, map_.body};
    const Reg record = top.record();
    const Reg none = top.define({.op = Op::Rows, .immediate = Buffer::table}, Type::I32);
    // The key of the one message, or the number of the next.
    const Reg state = top.compute(
        Op::Copy, {is_counted() ? top.convert(top.load(Type::U32, messages_.starts, record), Type::I64) : none});
    std::size_t site = 0;
    replace(map_, body, is_emit, [&](Statement& emit, const Builder& out) {
      Statement test = std::move(emit.body.back());
      emit.body.pop_back();
      append(out.block, std::move(emit.body));
      const Reg key = out.compute(Op::Select, {test.operands[0], out.convert(keys_[site], Type::I32), none});
      test.body.clear();
      out.block.push_back(std::move(test));
      if (is_counted()) {
        send_counted(site++, key, record, state, out);
      } else {
        out.assign(state, key);
        write_payload(deliveries_[site++], messages_.payloads, record, out);
      }
    });
    append(map_.body, std::move(body));
    if (!is_counted()) top.store(state, messages_.keys, record);
  }

 private:
  bool is_counted() const { return messages_.starts != 0; }

  void send_counted(std::size_t site, Reg key, Reg record, Reg next, const Builder& out) const {
    const Reg begin = out.named("window_begin", Type::I64);
    const Reg message = out.compute(Op::Subtract, {next, begin});
    const Reg size = out.compute(Op::Subtract, {out.named("window_end", Type::I64), begin});
    const Builder inside =
        out.in(out.branch(out.compute(Op::Less, {out.convert(message, Type::U64), out.convert(size, Type::U64)})).body);
    inside.store(key, messages_.keys, message);
    inside.store(inside.convert(record, Type::I32), messages_.payloads, message);
    if (deliveries_.size() > 1)
      inside.store(inside.constant(static_cast<std::int64_t>(site)), messages_.payloads, message, site_at);
    write_payload(deliveries_[site], messages_.payloads, message, inside);
    out.assign(next, out.compute(Op::Add, {next, out.constant(1, Type::I64)}));
  }

  Function& map_;
  Messages& messages_;
  Reg row_;
  // For each emit.
  std::vector<Delivery> deliveries_;
  std::vector<Reg> keys_;
  std::vector<std::int64_t> columns_;
};

}  // namespace

Messages send_messages(Function& map, std::vector<Buffer>& buffers, bool counted) {
  Messages messages;
  messages.keys = add_buffer(buffers, {Buffer::Role::Scratch, 4});
  messages.payloads = add_buffer(buffers, {Buffer::Role::Scratch, 0});
  if (counted) {
    messages.starts = add_buffer(buffers, {Buffer::Role::Scratch, 4});
    messages.count = counting(map, messages.starts);
  }
  Sender sender(map, messages);
  buffers[messages.payloads].row_bytes = sender.payload_bytes();
  messages.combine = sender.combine();
  sender.rewrite_map();
  simplify(messages.combine);
  simplify(map);
  return messages;
}

}  // namespace yoke::ir
