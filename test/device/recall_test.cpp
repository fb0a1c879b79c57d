// Giving a split up.

#include "device/rig.hpp"

namespace yoke::test {
namespace {

TEST_CASE("a split that is already recalled is not started", "[recall]") {
  Rig rig(sums_of(numbers(3000)), GENERATE(from_range(kernel_backends())).options);
  Split split = rig.split();
  split.is_recalled = [] { return true; };
  const std::int64_t launches = driver::counts().launches;
  CHECK(rig.mapper->map(split).recalled);
  CHECK(driver::counts().launches == launches);
}

TEST_CASE("a kernel that hangs is given up, and never touches the split again", "[recall]") {
  const std::int64_t handles = driver::counts().handles;
  {
    Rig rig(sums_of(numbers(3000)), gpu_shape().options);
    Split split = rig.split();
    std::fill_n(split.tables.get(), split.blocks() * rig.stage->table_bytes(), std::byte{'x'});
    const std::string untouched = rig.output_of(split);
    {
      const driver::Hang hang;
      int asked = 0;
      split.is_recalled = [&] { return hang.kernels() > 0 && ++asked > 5; };
      CHECK(rig.mapper->map(split).recalled);
    }
    CHECK(rig.maps_right(rig.split(256, 1024)));
    CHECK(rig.maps_right(rig.split()));
    CHECK((rig.output_of(split) == untouched));
  }
  CHECK(driver::counts().handles == handles);
}

TEST_CASE("a device ends although its kernel still hangs", "[recall]") {
  auto rig = std::make_unique<Rig>(sums_of(numbers(3000)), gpu_shape().options);
  const driver::Hang hang;
  Split split = rig->split();
  split.is_recalled = [&] { return hang.kernels() > 0; };
  CHECK(rig->mapper->map(split).recalled);
  rig.reset();
}

TEST_CASE("a kernel on the host's own memory is not given up", "[recall]") {
  Rig rig(sums_of(numbers(300'000)), cpu_shape().options);
  if (!rig.device.shares_memory()) return;
  Split split = rig.split();
  split.is_recalled = [launches = driver::counts().launches] { return driver::counts().launches > launches; };
  CHECK(rig.maps_right(split));
}

}  // namespace
}  // namespace yoke::test
