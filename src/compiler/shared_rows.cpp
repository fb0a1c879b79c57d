#include "compiler/shared_rows.hpp"

#include <map>

#include "compiler/analysis.hpp"
#include "compiler/builder.hpp"
#include "compiler/simplify.hpp"

namespace yoke::ir {
namespace {

constexpr std::int64_t sum_bytes = 8;
constexpr std::size_t most_sums = 8;

/// Whether `s` computes `sum` plus something else.
bool adds_to(const Statement& s, Reg sum) {
  if (std::ranges::count(s.operands, sum) != 1) return false;
  return s.op == Op::Add || (s.op == Op::Subtract && s.operands[0] == sum) ||
         (s.op == Op::Call && s.name == "fma" && s.operands[2] == sum);
}

/// Counts, for each variable from outside `loop`, the statements that add to it. False if one is changed otherwise.
bool count_additions(const Block& block, const Statement& loop, const Analysis& analysis,
                     std::map<Reg, int>& additions) {
  for (std::size_t i = 0; i < block.size(); ++i) {
    const Statement& s = block[i];
    if (has_effect(s) || s.op == Op::Serial || !count_additions(s.body, loop, analysis, additions) ||
        !count_additions(s.otherwise, loop, analysis, additions)) {
      return false;
    }
    if (s.result == no_reg || analysis.within(analysis[s.result].scope, loop.body)) continue;
    const bool copies_sum =
        s.op == Op::Copy && i > 0 && block[i - 1].result == s.operands[0] && analysis[s.operands[0]].reads == 1;
    if (!adds_to(copies_sum ? block[i - 1] : s, s.result)) return false;
    ++additions[s.result];
  }
  return true;
}

/// The variables that the loop sums into; none if it does anything else.
std::vector<Reg> sums_of(const Statement& loop, const Function& map, const std::vector<Buffer>& buffers,
                         const Analysis& analysis) {
  auto reads_row = [&](const Statement& s) {
    return s.op == Op::Load && buffers[s.immediate].role == Buffer::Role::Pool;
  };
  std::map<Reg, int> additions;
  if (loop.operands.size() != 2 || map.registers[loop.result].type != Type::I32 ||
      !analysis.varying(loop.operands[1]) || !contains(loop.body, reads_row) ||
      std::ranges::any_of(loop.body, may_break) || !count_additions(loop.body, loop, analysis, additions) ||
      additions.size() > most_sums) {
    return {};
  }
  std::vector<Reg> sums;
  for (const auto& [sum, count] : additions) {
    std::int64_t reads = 0;
    walk(loop, [&, reg = sum](const Statement& s) { reads += std::ranges::count(s.operands, reg); });
    if (reads != count) return {};
    sums.push_back(sum);
  }
  return sums;
}

/// The first loop with sums that a record runs at most once.
const Statement* find_loop(const Block& block, const std::function<bool(const Statement&)>& has_sums) {
  for (const Statement& s : block) {
    if (s.op == Op::Loop && has_sums(s)) return &s;
    if (s.op != Op::If) continue;
    for (const Block* arm : {&s.body, &s.otherwise}) {
      if (const Statement* found = find_loop(*arm, has_sums)) return found;
    }
  }
  return nullptr;
}

Function totalling(const SharedRows& rows, const std::vector<Type>& types) {
  Function function;
  const Builder out{function, function.body};
  const Reg item = out.named("item", Type::I32);
  const Reg end = out.compute(Op::Add, {item, out.named("team", Type::I32)});
  for (std::int64_t offset = 0; const Type type : types) {
    const Reg sum = out.constant(0, type);
    Statement& loop = out.loop(item, end);
    const Builder each = out.in(loop.body);
    each.assign(sum, each.compute(Op::Add, {sum, each.load(type, rows.shares, loop.result, offset)}));
    out.store(sum, rows.totals, out.named("owner", Type::I32), offset);
    offset += sum_bytes;
  }
  return function;
}

}  // namespace

std::optional<SharedRows> share_rows(Function& map, std::vector<Buffer>& buffers) {
  std::vector<Reg> sums;
  const Analysis analysis(map, true);
  const Statement* found = find_loop(
      map.body, [&](const Statement& loop) { return !(sums = sums_of(loop, map, buffers, analysis)).empty(); });
  if (found == nullptr) return {};

  auto add_local = [&](std::int64_t bytes) {
    return add_buffer(buffers, {.role = Buffer::Role::Scratch, .row_bytes = bytes, .is_local = true});
  };
  const std::int64_t bytes = std::ssize(sums) * sum_bytes;
  SharedRows rows{add_local(4), add_local(bytes), add_local(bytes), map, map, {}};
  auto rewrite = [index = found->result](Function& function, const auto& write) {
    replace(
        function, function.body, [&](const Statement& s) { return s.op == Op::Loop && s.result == index; }, write);
    simplify(function);
  };
  auto for_sums = [&](const auto& write) {
    for (std::size_t i = 0; i < sums.size(); ++i) write(sums[i], static_cast<std::int64_t>(i) * sum_bytes);
  };

  drop_effects(rows.measure);
  rewrite(rows.measure, [&](const Statement& loop, const Builder& out) {
    out.store(out.steps(loop.operands[0], loop.operands[1], out.constant(1)), rows.lengths,
              out.named("item", Type::I32));
  });

  drop_effects(rows.share);
  rewrite(rows.share, [&](Statement& loop, const Builder& out) {
    for_sums([&](Reg sum, std::int64_t /*offset*/) { out.assign(sum, out.constant(0, out.type(sum))); });
    const Reg team = out.named("team", Type::I32);
    const Reg begin = out.compute(Op::Add, {loop.operands[0], out.named("member", Type::I32)});
    const Reg trips = out.steps(begin, loop.operands[1], team);
    Statement& strided = out.loop(out.constant(0), trips);
    const Reg passed = out.in(strided.body).compute(Op::Multiply, {strided.result, team});
    strided.body.push_back({Op::Add, loop.result, true, {begin, passed}});
    append(strided.body, std::move(loop.body));
    for_sums([&](Reg sum, std::int64_t offset) { out.store(sum, rows.shares, out.named("item", Type::I32), offset); });
  });

  std::vector<Type> types;
  for (const Reg sum : sums) types.push_back(map.registers[sum].type);
  rows.total = totalling(rows, types);

  rewrite(map, [&](Statement& loop, const Builder& out) {
    const Reg item = out.named("item", Type::I32);
    const Reg length = out.load(Type::I32, rows.lengths, item);
    Statement& choice = out.branch(out.compute(Op::Less, {out.named("SHORTEST_SHARED", Type::I32), length}));
    const Builder shared = out.in(choice.body);
    for_sums([&](Reg sum, std::int64_t offset) {
      shared.assign(sum, shared.compute(Op::Add, {sum, shared.load(out.type(sum), rows.totals, item, offset)}));
    });
    choice.otherwise.push_back(std::move(loop));
  });
  return rows;
}

}  // namespace yoke::ir
