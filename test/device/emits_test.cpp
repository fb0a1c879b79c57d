// What reaches the host from a stage that emits records in the GPU shape.

#include <map>

#include "device/rig.hpp"

namespace yoke::test {
namespace {

using Pair = KeyValue<std::int64_t, std::int64_t>;

/// The bytes of the totals that each step reports.
constexpr std::int64_t totals_bytes = 256;

/// Maps the split, and returns the bytes that were downloaded.
std::int64_t downloaded_for(Rig& rig, Split& split) {
  const std::int64_t before = driver::counts().downloaded_bytes;
  REQUIRE(!rig.mapper->map(split).faulted);
  REQUIRE(split.emitted.size() == 1);
  return driver::counts().downloaded_bytes - before;
}

TEST_CASE("repeated keys are merged before they are downloaded", "[emits]") {
  constexpr std::int64_t records = 100'000;
  const std::int64_t keys = GENERATE(1, 100);
  auto scatter = [](auto ctx, auto x, auto keys) { ctx.emit(x % keys, x); };
  using Emits = detail::KeyedEmits<std::int64_t, std::remove_const_t<decltype(sum<std::int64_t>)>>;
  Rig rig(stage_of<Emits>(std::tuple(std::cref(sum<std::int64_t>)), scatter, numbers(records), broadcast(keys)),
          gpu_shape().options);
  // No run of so short a block has two records, so the map itself merges none.
  Split split = rig.split();
  split.block_records = 4000;
  const std::int64_t bytes = downloaded_for(rig, split);

  const std::span rows = split.emitted.front().as<Pair>();
  CHECK(std::ssize(rows) < records / 20);
  CHECK(bytes <= std::ssize(std::as_bytes(rows)) + totals_bytes);
  std::map<std::int64_t, std::int64_t> sums;
  std::map<std::int64_t, std::int64_t> expected;
  for (const auto& [key, total] : rows) sums[key] += total;
  for (std::int64_t x = 0; x < records; ++x) expected[x % keys] += x;
  CHECK(sums == expected);
}

TEST_CASE("emitted rows are downloaded without gaps, however wrong the guess of their room", "[emits]") {
  // The first part has a little more than is guessed at first, and each later one misleads the guess for the next.
  auto repeat = [](auto ctx, auto x) {
    for (auto i : ctx.range(yoke::select(x < 2048, x % 5, yoke::select(x % 512 == 0, x, 0)))) ctx.emit(x + i);
  };
  Rig rig(stage_of<detail::AppendEmits<std::int64_t>>(std::tuple(Layout::of<std::int64_t>()), repeat, numbers(8192)),
          gpu_shape().options);
  for (const std::int64_t first : {0, 4096, 2048, 0, 6144}) {
    Split split = rig.split(first, 2048);
    const std::int64_t bytes = downloaded_for(rig, split);
    CHECK(bytes <= 8 * split.emitted.front().count + totals_bytes);
    Split native = rig.split(first, 2048);
    map_on_host(*rig.stage, native);
    CHECK((rig.output_of(split) == rig.output_of(native)));
  }
}

TEST_CASE("pairs with dense keys arrive sorted by key, and else in order", "[emits]") {
  auto scatter = [](auto ctx, auto x) { ctx.emit(x * x % 1001, x); };
  Rig rig(stage_of<detail::IndexedAppendEmits<std::int64_t>>(std::tuple(1001), scatter, numbers(30'000)),
          gpu_shape().options);
  Split split = rig.split();
  downloaded_for(rig, split);
  std::vector<std::pair<int, std::int64_t>> found;
  std::vector<std::pair<int, std::int64_t>> expected;
  for (const auto& [key, x] : split.emitted.front().as<KeyValue<int, std::int64_t>>()) found.emplace_back(key, x);
  for (std::int64_t x = 0; x < 30'000; ++x) expected.emplace_back(x * x % 1001, x);
  std::ranges::sort(expected);
  CHECK((found == expected));
}

}  // namespace
}  // namespace yoke::test
