// What is copied to a device, what stays there, and what happens when it does not fit.

#include <future>

#include "device/rig.hpp"

namespace yoke::test {
namespace {

constexpr std::int64_t block = Rig::block;

EngineOptions limited_to(std::int64_t bytes) {
  EngineOptions options = gpu_shape().options;
  options.device_memory = bytes;
  return options;
}

/// The whole blocks of records that mapping the split uploads.
std::int64_t blocks_uploaded(Rig& rig, const Split& split) {
  const std::int64_t before = driver::counts().uploaded_bytes;
  CHECK(rig.maps_right(split));
  return (driver::counts().uploaded_bytes - before) / (8 * block);
}

Split part_of(const Rig& rig, const Split& whole, std::int64_t first_block, std::int64_t blocks) {
  Split part = rig.split(whole.frame.first + first_block * block, blocks * block);
  part.whole = &whole;
  return part;
}

/// A table, emitted records that outgrow the first guess, and a pool.
std::vector<std::shared_ptr<const Stage>> large_stages() {
  static const std::string letters = "the quick brown fox jumps over the lazy dog, and then does it all over again";
  std::vector<Text> texts;
  for (int i = 0; i < 40'000; ++i) texts.emplace_back(std::string_view(letters).substr(i % 13, 1 + i % 59));
  auto repeat = [](auto ctx, auto x) {
    for (auto i : ctx.range(x % 9)) ctx.emit(x + i);
  };
  return {sums_of(numbers(100'001)),
          stage_of<detail::AppendEmits<std::int64_t>>(std::tuple(Layout::of<std::int64_t>()), repeat, numbers(40'001)),
          summing<int>([](auto ctx, auto text) { ctx.emit(text.size() % 7, yoke::cast<int>(text[text.size() - 1])); },
                       Engine(host().options).from(std::move(texts)).cache())};
}

TEST_CASE("a part of a split brings the whole to the device, and later parts run from that", "[memory]") {
  Rig rig(sums_of(numbers(64 * block)), limited_to(0));
  const Split whole = rig.split(32 * block, 32 * block);
  CHECK(!rig.device.holds(*rig.stage, whole));
  CHECK(blocks_uploaded(rig, part_of(rig, whole, 3, 5)) == 32);
  CHECK(rig.device.holds(*rig.stage, whole));
  CHECK(rig.device.holds(*rig.stage, part_of(rig, whole, 20, 1)));
  CHECK(!rig.device.holds(*rig.stage, rig.split(0, 32 * block)));
  CHECK(blocks_uploaded(rig, part_of(rig, whole, 20, 12)) == 0);
  CHECK(blocks_uploaded(rig, whole) == 0);

  Split resident = whole;
  Split absent = rig.split(0, 32 * block);
  CHECK(rig.mapper->map(resident).upload_seconds == 0);
  const Mapper::Outcome outcome = rig.mapper->map(absent);
  CHECK(outcome.upload_seconds > 0);
  CHECK(outcome.transfer_seconds > outcome.upload_seconds);
}

TEST_CASE("without room for the whole split, only the part is uploaded", "[memory]") {
  Rig rig(sums_of(numbers(64 * block)), limited_to(64 * block * 8));
  const Split whole = rig.split();
  for (int time = 0; time < 2; ++time) CHECK(blocks_uploaded(rig, part_of(rig, whole, 9, 4)) == 4);
  CHECK(!rig.device.holds(*rig.stage, whole));
}

TEST_CASE("a part runs in one launch while other work has the room that its whole would need", "[memory]") {
  Rig rig(sums_of(numbers(64 * block)), limited_to(400'000));
  const DeviceBuffer taken = rig.device.allocate(300'000);
  const Split whole = rig.split();
  const std::int64_t launches = driver::counts().launches;
  CHECK(blocks_uploaded(rig, part_of(rig, whole, 9, 4)) == 4);
  CHECK(driver::counts().launches == launches + 1);
}

TEST_CASE("transfers larger than the staging memory arrive whole, in buffers that are reused", "[memory]") {
  auto same = [](auto ctx, auto x) { ctx.emit(x); };
  const auto values = Engine(host().options).range(1'000'003);
  Rig rig(stage_of<detail::AppendEmits<std::int64_t>>(std::tuple(Layout::of<std::int64_t>()), same, values),
          {.copy_buffers = true, .kernel = {KernelShape::Cpu}});
  CHECK(rig.maps_right(rig.split()));
  const std::int64_t created = driver::counts().buffers_created;
  CHECK(rig.maps_right(rig.split()));
  CHECK(driver::counts().buffers_created == created);
}

TEST_CASE("splits at once run in pieces that together stay within device_memory", "[memory]") {
  constexpr std::int64_t limit = 200'000;
  driver::reset_peaks();
  Rig rig(large_stages()[GENERATE(0, 1, 2)], limited_to(limit));
  CHECK(rig.maps_right(rig.split(0, 8 * block)));
  std::vector<std::future<bool>> threads;
  for (int slot = 0; slot < rig.device.slots(); ++slot) {
    threads.push_back(std::async(std::launch::async, [&] { return rig.maps_right(rig.split()); }));
  }
  for (auto& right : threads) CHECK(right.get());
  CHECK(driver::counts().peak_bytes <= limit);
}

TEST_CASE("a split runs in pieces that each fit the device's largest buffer", "[memory]") {
  FoundDevice small = tested_device();
  small.largest_buffer = 100'000;
  const Backend backend = GENERATE(from_range(kernel_backends()));
  Rig rig(large_stages()[GENERATE(0, 1, 2)], backend.options, small);
  driver::reset_peaks();
  CHECK(rig.maps_right(rig.split()));
  CHECK(driver::counts().largest_buffer <= small.largest_buffer);
}

TEST_CASE("resident records make way for a block that needs their room", "[memory]") {
  // A block takes 2 KB, and its group's tables 7 KB.
  Rig rig(sums_of(numbers(64 * block)), limited_to(15'000));
  for (std::int64_t first = 0; first < 64 * block; first += block) CHECK(rig.maps_right(rig.split(first, block)));
}

TEST_CASE("a block or a broadcast that cannot fit is an error that says so", "[memory]") {
  const Engine engine(limited_to(5000));
  auto look_up = [](auto ctx, auto x, auto table) { ctx.emit(0, table[x % table.size()]); };
  auto total = [&](std::int64_t records, int table) {
    return engine.range(records).map(look_up, broadcast(std::vector(table, 1))).reduce_to_index(1, sum<int>)[0];
  };
  CHECK_THROWS_WITH(total(100, 2000), ContainsSubstring("no room for a broadcast: a buffer of 8000 bytes"));
  CHECK_THROWS_WITH(total(1'000'000, 1), ContainsSubstring("no room for one block of records"));
  CHECK_THROWS_AS(total(100, 2000), DeviceError);
  CHECK(total(1000, 1) == 1000);
}

}  // namespace
}  // namespace yoke::test
