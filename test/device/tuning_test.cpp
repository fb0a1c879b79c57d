// How a kernel is tuned and launched.

#include <set>

#include "device/rig.hpp"

namespace yoke::test {
namespace {

using Choice = int KernelTuning::*;

/// Has loops to jam, and float sums that round differently in any other order.
std::shared_ptr<const Stage> rounding_sums(int emits) {
  auto functor = [emits](auto ctx, auto x) {
    auto best = ctx.var(0.0);
    for (auto i : ctx.range(9)) {
      auto total = ctx.var(0.0);
      for (auto j : ctx.range(5)) total += 1.0 / (1 + x + i * j);
      best = yoke::max(best, total);
    }
    for (int turn = 0; turn < emits; ++turn) ctx.emit(x % 7, best / (1 + 2 * turn));
  };
  return summing<double>(functor, numbers(3000));
}

bool offers(const BuiltKernel& kernel, Choice choice) {
  return std::ranges::any_of(kernel.neighbours(),
                             [&](const KernelTuning& near) { return near.*choice != kernel.tuning().*choice; });
}

std::string bits_of(Rig& rig) {
  Split split = rig.split();
  REQUIRE(!rig.mapper->map(split).faulted);
  return rig.output_of(split);
}

TEST_CASE("each neighbour is another kernel with the same bits", "[tuning]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  Rig rig(rounding_sums(1), backend.options);
  const auto first = rig.kernel;
  const std::string bits = bits_of(rig);
  CHECK(offers(*first, &KernelTuning::jam));
  CHECK(offers(*first, &KernelTuning::lanes) == (backend.options.kernel.shape == KernelShape::Cpu));

  std::set<std::string> sources{first->source()};
  for (const KernelTuning& near : first->neighbours()) {
    rig.build(near);
    CHECK((rig.kernel->tuning() == near));
    CHECK(sources.insert(rig.kernel->source()).second);
    CHECK((bits_of(rig) == bits));
  }
  rig.build(first->tuning());
  CHECK((rig.kernel->source() == first->source()));
}

TEST_CASE("a choice that would change the bits is not offered", "[tuning]") {
  const bool for_gpu = GENERATE(false, true);
  Rig rig(rounding_sums(for_gpu ? 1 : 2), (for_gpu ? gpu_shape() : cpu_shape()).options);
  CHECK(!offers(*rig.kernel, for_gpu ? &KernelTuning::group : &KernelTuning::lanes));
  const std::string bits = bits_of(rig);
  rig.build({.lanes = 1, .group = 2});
  CHECK((bits_of(rig) != bits));
}

TEST_CASE("integer sums may take any group size, unless the options fix it", "[tuning]") {
  EngineOptions options = gpu_shape().options;
  options.kernel.group = GENERATE(0, 16);
  Rig rig(sums_of(numbers(3000)), options);
  CHECK(!offers(*rig.kernel, &KernelTuning::jam));
  CHECK(offers(*rig.kernel, &KernelTuning::group) == (options.kernel.group == 0));
  rig.build({.group = 64});
  CHECK(rig.maps_right(rig.split()));
  CHECK(driver::counts().group_size == (options.kernel.group == 0 ? 64 : 16));
  CHECK(rig.kernel->tuning().group == driver::counts().group_size);
}

TEST_CASE("a split's share of the compute units limits its work-groups", "[tuning]") {
  FoundDevice wide = tested_device();
  wide.info.compute_units = 6;
  Rig rig(sums_of(numbers(100 * Rig::block)), GENERATE(from_range(kernel_backends())).options, wide);
  Split split = rig.split();
  CHECK(rig.maps_right(split));
  CHECK(driver::counts().groups == rig.device.width());
  split.compute_units = 2;
  CHECK(rig.maps_right(split));
  CHECK(driver::counts().groups == rig.device.width() / 3);
}

TEST_CASE("a CPU device takes one split at a time unless it has all of its cores", "[tuning]") {
  FoundDevice found = tested_device();
  found.info.kind = "cpu";
  found.info.compute_units = 6;
  CHECK(OpenClDevice(found, {.threads = 6}).slots() == 7);
  CHECK(OpenClDevice(found, {.threads = 5}).slots() == 1);
  found.info.kind = "gpu";
  CHECK(OpenClDevice(found, {.threads = 5}).slots() == 3);
}

}  // namespace
}  // namespace yoke::test
