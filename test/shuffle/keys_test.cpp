// The host's ways of holding and finding keys, against std::map.

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <unordered_map>

#include "shuffle/setups.hpp"

namespace yoke::test {

TEST_CASE(
    "text keys of every length are told apart, also at the edges of memory, and come in the order of their hashes") {
  const auto page = static_cast<int>(sysconf(_SC_PAGESIZE));
  auto* mapped = static_cast<char*>(mmap(nullptr, 3L * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* bytes = mapped + page;
  REQUIRE(mprotect(bytes, page, PROT_READ | PROT_WRITE) == 0);
  std::mt19937 random(1);
  std::generate_n(bytes + 60, page - 80, [&] { return "\0\0\0\xff"[random() % 4]; });

  std::vector<Text> keys{Text(mapped + 9, 0)};
  std::map<std::string, int> expected{{"", 1}};
  for (int size = 0; size <= 40; ++size) {
    for (int at = 0; at < 100; ++at) {
      for (const char* first : {bytes + at, bytes + page - size - at})
        ++expected[string_of(keys.emplace_back(first, size))];
    }
  }
  const Engine engine({.device = "host", .memory = GENERATE(0, tiny_memory)});
  std::map<std::string, int> found;
  std::vector<std::uint64_t> hashes;
  engine.from(keys)
      .map([](auto ctx, auto key) { ctx.emit(key, 1); })
      .reduce_by_key<Text>(sum<int>)
      .for_each([&](const auto& pair) {
        found.emplace(string_of(pair.key), pair.value);
        hashes.push_back(yoke::hash(pair.key));
      });
  munmap(mapped, 3L * page);
  CHECK(found == expected);
  CHECK(hashes.size() == expected.size());
  CHECK(std::ranges::is_sorted(hashes));
}

TEST_CASE("a block's keys may turn from few to many and back") {
  // So many that the block's rows pass what its index can reach.
  constexpr int emits = 700'000;
  auto key_of = [](int i) {
    constexpr std::array<std::uint64_t, 7> spreads{3, 1 << 30, 3000, 1 << 30, 1 << 30, 40'000, 1 << 30};
    const std::uint64_t number = random_bits(7, i) % spreads[i / 100'000];
    return std::to_string(number) + std::string(number % 8 == 0 ? 20 : 0, '.');
  };
  std::unordered_map<std::string, std::int64_t> expected;
  for (int i = 0; i < emits; ++i) expected[key_of(i)] += i;

  auto emit_all = [&](HostContext auto ctx, std::int64_t /*record*/) {
    for (int i = 0; i < emits; ++i) ctx.emit(key_of(i), i);
  };
  const auto sums = Engine({.device = "host"}).range(1).map(emit_all).reduce_by_key<Text>(sum<std::int64_t>).collect();
  CHECK(sums.size() == expected.size());
  CHECK(std::ranges::all_of(sums, [&](const auto& pair) { return expected[string_of(pair.key)] == pair.value; }));
}

TEST_CASE("a key's slot may be larger than a round of emits") {
  constexpr int columns = 9000;
  const std::vector<float> ones(columns, 1);
  auto emit_all = [&](HostContext auto ctx, std::int64_t /*record*/) {
    for (int i = 0; i < 300; ++i) ctx.emit(i % 150, Row<float>(ones.data(), columns));
  };
  const auto sums = Engine({.device = "host"}).range(1).map(emit_all).reduce_by_key<int>(sum_rows(columns)).collect();
  CHECK(sums.size() == 150);
  CHECK(std::ranges::all_of(sums,
                            [](const auto& one) { return one.value.count == 2 && one.value.sum[columns - 1] == 2; }));
}

TEST_CASE("blocks of memory that are taken again never overlap") {
  std::mt19937 random(2);
  std::vector<std::pair<std::shared_ptr<std::byte>, std::size_t>> held(12);
  for (int turn = 0; turn < 600; ++turn) {
    const std::size_t number = random() % held.size();
    auto& [memory, bytes] = held[number];
    if (memory) REQUIRE((memory.get()[0] == std::byte(number) && memory.get()[bytes - 1] == std::byte(number)));
    bytes = (std::size_t{4096} << random() % 10) * (4 + random() % 4) + random() % 3 - 1;
    GrowingBytes grown;
    memory = turn % 2 == 0 ? allocate(bytes) : (grown.extend(static_cast<std::int64_t>(bytes)), grown.release());
    memory.get()[0] = memory.get()[bytes - 1] = std::byte(number);
  }
}

}  // namespace yoke::test
