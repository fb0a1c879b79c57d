#include "device/building_blocks.hpp"

#include <fmt/format.h>

#include "device/opencl.hpp"
#include "kernels.hpp"

namespace yoke {
namespace {

constexpr std::array kernel_names{"sum_chunks", "scan_chunks", "count_digits",
                                  "move_pairs", "list_rows",   "gather_rows"};

// With these the sort takes 25 KB of local memory, of the 32 KB that every device has.
constexpr int most_items = 256;
constexpr int each = 7;
constexpr int digit_bits = 4;
constexpr int digits = 1 << digit_bits;

/// One group scans so many tiles in less time than a second launch takes.
constexpr std::int64_t least_scanned_tiles = 4;
/// The most items that copy one row: a warp.
constexpr std::int64_t largest_team = 32;
constexpr std::int64_t too_many = std::numeric_limits<cl_uint>::max();

}  // namespace

const std::string& BuildingBlocks::source() {
  static const std::string text =
      fmt::format("#define MOST_ITEMS {}\n#define EACH {}\n#define DIGITS {}\n\n{}", most_items, each, digits,
                  fmt::join(std::array{kernels::scan, kernels::radix_sort, kernels::region, kernels::compact}, "\n"));
  return text;
}

BuildingBlocks::BuildingBlocks(OpenClDevice& device, std::shared_ptr<const DeviceProgram> program)
    : device_(device), program_(std::move(program)), group_(most_items) {
  if (const int fixed = device.fixed_tuning().group; fixed > 0) group_ = std::min(fixed, most_items);
  for (const char* name : kernel_names) group_ = std::min(group_, device.largest_group(*program_, name));
}

void BuildingBlocks::warm_up(Queue& queue) const {
  queue.run(scan_calls(device_.allocate(sizeof(cl_uint)), 0, {2, 0}));
  Pairs none;
  sort(queue, none, 1);
  list_rows(queue, {}, {}, {});
  gather_rows(queue, {}, 0, {});
}

BuildingBlocks::Chunks BuildingBlocks::chunks_of(std::int64_t n, std::int64_t least_tiles) const {
  const std::int64_t tile = group_ * each;
  const std::int64_t size = tile * std::max(least_tiles, divide_up(n, tile * device_.groups(0)));
  return {std::max<std::int64_t>(divide_up(n, size), 1), size};
}

std::int64_t BuildingBlocks::groups_for(std::int64_t tasks) const {
  return std::clamp<std::int64_t>(divide_up(tasks, group_), 1, device_.groups(0));
}

Call BuildingBlocks::call(const char* kernel, std::int64_t groups, std::vector<Call::Argument> arguments) const {
  return {program_, kernel, groups * group_, group_, std::move(arguments), false};
}

std::vector<Call> BuildingBlocks::scan_calls(const DeviceBuffer& counts, cl_long n, Chunks chunks) const {
  if (chunks.groups == 1) return {call("scan_chunks", 1, {n, chunks.size, counts, nullptr})};
  const DeviceBuffer sums = device_.allocate(4 * chunks.groups);
  return {call("sum_chunks", chunks.groups, {n, chunks.size, counts, sums}),
          call("scan_chunks", chunks.groups, {n, chunks.size, counts, sums})};
}

std::int64_t BuildingBlocks::scan(Queue& queue, const DeviceBuffer& counts, std::int64_t n) const {
  cl_uint total = 0;
  queue.run(scan_calls(counts, n, chunks_of(n, least_scanned_tiles)),
            std::array{Queue::Download{counts, std::as_writable_bytes(std::span(&total, 1)), 4 * n}});
  if (total == too_many) throw NoRoom{too_many};
  return total;
}

void BuildingBlocks::sort(Queue& queue, Pairs& pairs, int bits) const {
  const cl_long n = pairs.count;
  if (n >= too_many) throw NoRoom{4 * n};
  if (bits == 0) return;
  const auto [groups, size] = chunks_of(n, 1);
  const DeviceBuffer starts = device_.allocate(4 * (digits * groups + 1));
  const std::vector<Call> scan = scan_calls(starts, digits * groups, chunks_of(digits * groups, least_scanned_tiles));

  Pairs moved{n, device_.allocate(4 * n), device_.allocate(4 * n)};
  std::vector<Call> calls;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const int mask = (1 << std::min(digit_bits, bits - shift)) - 1;
    calls.push_back(call("count_digits", groups, {n, size, shift, mask, pairs.keys, starts}));
    calls.insert(calls.end(), scan.begin(), scan.end());
    calls.push_back(call("move_pairs", groups,
                         {n, size, shift, mask, starts, pairs.keys, pairs.payloads, moved.keys, moved.payloads}));
    std::swap(pairs, moved);
    if (!moved.payloads) moved.payloads = device_.allocate(4 * n);
  }
  queue.run(calls);
}

void BuildingBlocks::list_rows(Queue& queue, const Regions& regions, const Rows& rows, const Pairs& pairs) const {
  queue.run(std::array{call("list_rows", groups_for(rows.count),
                            {rows.count, regions.runs, regions.starts, regions.regions, rows.memory, rows.bytes,
                             rows.view_at, rows.places, rows.pool_starts, pairs.keys, pairs.payloads})});
}

void BuildingBlocks::gather_rows(Queue& queue, const Rows& rows, std::int64_t wanted, std::span<std::byte> host) const {
  const std::int64_t mean_bytes = std::ssize(host) / std::max<std::int64_t>(wanted, 1);
  const auto team = static_cast<cl_int>(std::min({power_of_two_below(mean_bytes / 4), largest_team, group_}));
  const DeviceBuffer out = queue.output(host);
  queue.run(std::array{call("gather_rows", groups_for(rows.count * team),
                            {rows.count, team, rows.memory, rows.bytes, rows.view_at, rows.places, rows.order,
                             rows.targets, rows.pool_starts, out, wanted * rows.bytes})},
            std::array{Queue::Download{out, host}});
}

}  // namespace yoke
