// The scan and the radix sort of the GPU shape, against the standard algorithms.

#include <numeric>
#include <random>

#include "device/opencl.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"

namespace yoke::test {
namespace {

using Words = std::vector<std::uint32_t>;

/// The tested device as a GPU of one compute unit, which gets 8 work-groups.
struct Bench {
  explicit Bench(int group, const std::string& cache_dir = default_cache_dir())
      : found(*std::ranges::find(discovered_devices().devices, device_kind(),
                                 [](const FoundDevice& one) { return one.info.kind; })) {
    found.info.kind = "gpu";
    found.info.compute_units = 1;
    device.emplace(found, EngineOptions{.threads = 1, .cache_dir = cache_dir, .kernel = {.group = group}});
  }

  const BuildingBlocks& blocks() { return *device->build_blocks(false); }

  FoundDevice found;
  std::optional<OpenClDevice> device;
};

DeviceBuffer upload(Queue& queue, const Words& words) { return queue.copy_of(std::as_bytes(std::span(words))); }

Words download(Queue& queue, const DeviceBuffer& buffer, std::size_t count) {
  Words words(count);
  queue.run({}, std::array{Queue::Download{buffer, std::as_writable_bytes(std::span(words))}});
  return words;
}

void check_scan(Bench& bench, std::size_t n) {
  CAPTURE(n);
  std::mt19937 random(n);
  Words counts(n + 1);
  for (std::uint32_t& count : counts) count = random() % 3 == 0 ? 0 : random() % 5000;
  const auto queue = bench.device->borrow_queue();
  const DeviceBuffer buffer = upload(*queue, counts);
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0U);
  REQUIRE(bench.blocks().scan(*queue, buffer, n) == counts.back());
  REQUIRE((download(*queue, buffer, n + 1) == counts));
}

/// Half of the keys are one of three, and all have bits beyond `bits`.
void check_sort(Bench& bench, std::size_t n, int bits) {
  CAPTURE(n, bits);
  std::mt19937 random(n + bits);
  Words keys(n);
  for (std::uint32_t& key : keys) key = random() % 2 == 0 ? random() : 0x55555555 * (1 + random() % 3);
  Words order(n);
  std::iota(order.begin(), order.end(), 0);
  const auto queue = bench.device->borrow_queue();
  BuildingBlocks::Pairs pairs{std::ssize(keys), upload(*queue, keys), upload(*queue, order)};
  bench.blocks().sort(*queue, pairs, bits);

  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return keys[i] % (std::uint64_t{1} << bits); });
  REQUIRE((download(*queue, pairs.payloads, n) == order));
  for (std::uint32_t& entry : order) entry = keys[entry];
  REQUIRE((download(*queue, pairs.keys, n) == order));
}

TEST_CASE("scan and sort agree with the standard algorithms at any size", "[blocks]") {
  const int group = GENERATE(1, 8, 256);
  CAPTURE(group);
  Bench bench(group);
  std::mt19937 random(group);
  std::vector<std::size_t> sizes{0, 1, 2, 200'003};
  for (const int tiles : {1, 4, 8, 32}) {
    for (const int more : {-1, 0, 1}) sizes.push_back(7 * group * tiles + more);
  }
  for (int i = 0; i < 10; ++i) sizes.push_back(random() % (1 << (4 + random() % 13)));
  for (const std::size_t n : sizes) {
    check_scan(bench, n);
    check_sort(bench, n, 1 + static_cast<int>(random() % 32));
  }
  for (const int bits : {0, 1, 4, 5, 31, 32}) check_sort(bench, 5000, bits);
}

TEST_CASE("scan and sort span tiles and work-groups", "[blocks][oclgrind]") {
  const auto [group, n] = GENERATE(std::pair(1, 70), std::pair(32, 1900));
  Bench bench(group);
  check_scan(bench, n);
  check_sort(bench, n, 6);
}

TEST_CASE("a scan refuses a total that 32 bits cannot hold", "[blocks]") {
  Bench bench(GENERATE(1, 256));
  const auto queue = bench.device->borrow_queue();
  auto total_of = [&](Words counts) {
    counts.push_back(0);
    return bench.blocks().scan(*queue, upload(*queue, counts), std::ssize(counts) - 1);
  };
  CHECK(total_of({0x8000'0000, 0x7fff'fffe}) == 0xffff'fffe);
  CHECK_THROWS_AS(total_of({0x8000'0000, 0x8000'0000, 5}), NoRoom);
  CHECK(total_of(Words(65'535, 65'536)) == 0xffff'0000);
  CHECK_THROWS_AS(total_of(Words(65'537, 65'536)), NoRoom);
}

TEST_CASE("the building blocks are cached on disk", "[blocks]") {
  const TempDir folder;
  CHECK(Bench(0, folder.path()).device->build_blocks(true) == nullptr);
  Bench(0, folder.path()).blocks();
  Bench later(0, folder.path());
  REQUIRE(later.device->build_blocks(true) != nullptr);
  check_sort(later, 3000, 9);
}

}  // namespace
}  // namespace yoke::test
