#include "compiler/tiles.hpp"

#include <set>

#include "compiler/analysis.hpp"
#include "compiler/builder.hpp"

namespace yoke::ir {
namespace {

/// Leaves room for several groups on a compute unit.
constexpr std::int64_t tile_bytes = 12 << 10;
constexpr std::int64_t most_rows = 256;
/// A multiple of every jam factor that is tried.
constexpr std::int64_t row_multiple = 8;

void tile_loop(Statement loop, const std::set<Reg>& rows, const std::vector<Tile>& tiles, const Builder& out) {
  const Reg begin = loop.operands[0];
  const Reg end = loop.operands[1];
  const Reg size = out.constant(tiles.front().rows);
  const Reg count = out.steps(begin, end, size);
  Statement& outer = out.loop(out.constant(0), count);
  const Builder each = out.in(outer.body);
  const Reg first = each.compute(Op::Add, {begin, each.compute(Op::Multiply, {outer.result, size})});
  const Reg last = each.compute(Op::Add, {first, each.least(size, each.compute(Op::Subtract, {end, first}))});
  outer.body.push_back({.op = Op::Call, .operands = {first, last}, .name = "LOAD_TILES"});

  Block body;
  const Builder inner = out.in(body);
  const Reg row = inner.convert(inner.compute(Op::Subtract, {loop.result, first}), Type::I64);
  walk(loop.body, [&](Statement& s) {
    const auto tile = std::ranges::find(tiles, s.immediate, &Tile::broadcast);
    if (s.op != Op::Load || tile == tiles.end() || !rows.contains(s.operands[0])) return;
    s.immediate = tile->buffer;
    s.operands[0] = row;
  });
  append(body, std::move(loop.body));
  outer.body.push_back({Op::Loop, loop.result, true, {first, last}, 0, 0, {}, std::move(body)});
}

}  // namespace

std::vector<Tile> tile_broadcasts(Function& function, std::vector<Buffer>& buffers) {
  const Analysis analysis(function, true);
  for (auto loop = function.body.begin(); loop != function.body.end(); ++loop) {
    if (loop->op != Op::Loop || loop->operands.size() != 2 || analysis.divergent(*loop) ||
        function.registers[loop->result].type != Type::I32 || std::ranges::any_of(loop->body, may_break)) {
      continue;
    }
    std::set<Reg> rows;
    std::set<int> broadcasts;
    walk(loop->body, [&](const Statement& s) {
      if (s.op != Op::Load || buffers[s.immediate].role != Buffer::Role::Shared) return;
      const Reg row = s.operands[0];
      if (!analysis.is(row, Op::Convert) || analysis[row].definition->operands[0] != loop->result) return;
      rows.insert(row);
      broadcasts.insert(static_cast<int>(s.immediate));
    });
    std::int64_t row_bytes = 0;
    for (const int broadcast : broadcasts) row_bytes += buffers[broadcast].row_bytes;
    if (row_bytes == 0 || row_bytes * row_multiple > tile_bytes) continue;

    std::vector<Tile> tiles;
    const auto size = static_cast<int>(std::min(tile_bytes / row_bytes / row_multiple * row_multiple, most_rows));
    for (const int broadcast : broadcasts) {
      tiles.push_back(
          {add_buffer(buffers,
                      {.role = Buffer::Role::Scratch, .row_bytes = buffers[broadcast].row_bytes, .is_local = true}),
           broadcast, size});
    }
    replace(
        function, function.body,
        [index = loop->result](const Statement& s) { return s.op == Op::Loop && s.result == index; },
        [&](const Statement& s, const Builder& out) { tile_loop(s, rows, tiles, out); });
    return tiles;
  }
  return {};
}

}  // namespace yoke::ir
