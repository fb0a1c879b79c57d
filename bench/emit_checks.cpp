#include "bench/checks.hpp"
#include "bench/workloads.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {
namespace {

struct Total {
  std::int64_t count;
  double sum;
};

/// Half of the records go to key 0.
std::vector<double> table_of(const Engine& engine, std::int64_t rows, std::uint64_t keys) {
  auto deal = [](auto ctx, auto i, auto key_count) {
    const auto bits = random_bits(1, i);
    ctx.emit(select(bits >> 63 == 0, 0U, bits % key_count), make<Total>(1, cast<double>(i) / 4));
  };
  return flatten(
      engine.range(rows).map(deal, broadcast(keys)).reduce_to_index(static_cast<std::int64_t>(keys), sum<Total>));
}

std::vector<double> several_emits(const Engine& engine, std::int64_t rows) {
  auto deal = [](auto ctx, auto i) {
    for (auto turn : ctx.range(i % 6)) ctx.emit((i + 37 * turn) % 500, random_bits(turn, i));
    if (i % 7 == 0) ctx.emit(500, cast<std::uint64_t>(i));
  };
  const auto parity = combiner(std::uint64_t{0}, [](auto a, auto b) { return a ^ b; });
  return flatten(engine.range(rows).map(deal).reduce_to_index(501, parity));
}

std::vector<double> row_sums(const Engine& engine, std::int64_t rows) {
  auto deal = [](auto ctx, auto row) { ctx.emit(cast<int>(row[0] + row[1]) + 16, row); };
  const RowSums total = engine.from(small_integers(rows, 19)).map(deal).reduce_to_index(32, sum_rows(19));
  return flatten(total.sums.values(), total.counts);
}

/// The first job builds and runs the same kernel, with every key in range.
std::vector<double> key_out_of_range(const Engine& engine, std::int64_t rows) {
  auto deal = [](auto ctx, auto i, auto stray) { ctx.emit(select(i == stray, 10, i % 10), 1); };
  auto count = [&](std::int64_t stray) {
    return engine.range(rows).map(deal, broadcast(stray)).reduce_to_index(10, sum<int>);
  };
  const std::vector<int> counts = count(-1);
  try {
    return flatten(counts, count(rows / 3));
  } catch (const InputError& error) {
    return flatten(counts, std::string_view(error.what()));
  }
}

std::vector<double> filtered(const Engine& engine, std::int64_t rows) {
  auto is_kept = [](auto ctx, auto row) { return row[0] > 4 || ctx.index() % 4096 > 3500; };
  return flatten(engine.from(small_integers(rows, 3)).filter(is_kept).collect().values());
}

/// A few records emit far more than their neighbours leave room for.
std::vector<double> overflowing_emits(const Engine& engine, std::int64_t rows) {
  auto repeat = [](auto ctx, auto i) {
    for (auto turn : ctx.range(select(i % 1000 == 199, 900, i % 3))) ctx.emit(1000 * i + turn);
  };
  return flatten(engine.range(rows).map(repeat).to_dataset<std::int64_t>().collect());
}

std::vector<double> integer_keys(const Engine& engine, std::int64_t rows) {
  auto deal = [](auto ctx, auto i) { ctx.emit(random_bits(1, select(i % 2 == 0, i % 10, i / 4)), i); };
  return flatten(engine.range(rows).map(deal).reduce_by_key<std::uint64_t>(sum<std::int64_t>).collect());
}

std::vector<double> string_keys(const Engine& engine, std::int64_t rows) {
  const auto lines = lines_of({rows, 0}, rows / 12 + 1);
  auto last_line = [](auto ctx, auto line) {
    for_each_word(ctx, line, [&](auto word) { ctx.emit(word, ctx.index()); });
  };
  return flatten(engine.from(lines).map(last_line).reduce_by_key<Text>(maximum<std::int64_t>).collect());
}

std::vector<double> grouped(const Engine& engine, std::int64_t rows) {
  constexpr std::uint64_t keys = 3001;
  auto deal = [=](auto ctx, auto i) { ctx.emit(select(i % 4 == 0, 5U, random_bits(1, i) % keys), cast<int>(i)); };
  return flatten(engine.range(rows).map(deal).group_to_index<int>(keys).collect());
}

std::vector<double> state_and_counter(const Engine& engine, std::int64_t rows) {
  const State<int> state(rows, 1);
  const Counter changed;
  auto advance = [](auto ctx, auto i, auto own, auto changes) {
    if (i % 3 == 0) return;
    *own = *own * 3 + cast<int>(i % 100);
    *changes += 1;
    ctx.emit(*own);
  };
  const auto job = engine.range(rows).map(advance, state, changed);
  const std::int64_t first = job.reduce(sum<std::int64_t>);
  const std::int64_t second = job.reduce(sum<std::int64_t>);
  return flatten(first, second, state.values(), changed.value());
}

}  // namespace

std::vector<Check> emit_checks(std::int64_t rows) {
  auto on_rows = [=](auto* job, auto... more) {
    return [=](const Engine& engine) { return job(engine, rows, more...); };
  };
  return {
      {"tiny table", on_rows(table_of, 3)},
      {"medium table", on_rows(table_of, 701)},
      {"table beyond local memory", on_rows(table_of, 20'011)},
      {"several emits into a table", on_rows(several_emits)},
      {"row sums", on_rows(row_sums)},
      {"key out of range", on_rows(key_out_of_range)},
      {"filter", on_rows(filtered)},
      {"emits that overflow", on_rows(overflowing_emits)},
      {"integer keys", on_rows(integer_keys)},
      {"string keys", on_rows(string_keys)},
      {"grouping by index", on_rows(grouped)},
      {"state and counter", on_rows(state_and_counter)},
  };
}

}  // namespace yoke::bench
