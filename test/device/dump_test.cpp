// Saving what failed, and running it again.

#include "device/rig.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "yoke/io/model_file.hpp"
#include "yoke/replay.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;

/// The file that the error of `work` names.
std::string dump_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const DeviceError& error) {
    const std::string message = error.what();
    CAPTURE(message);
    const std::size_t from = message.find("yoke replay ") + 12;
    std::string path = message.substr(from, message.find('`', from) - from);
    REQUIRE(fs::exists(path));
    return path;
  }
  FAIL("nothing failed");
  return {};
}

/// Of the second half of a split, whose download fails once the kernel has run.
std::string failed_launch(const TempDir& folder, EngineOptions options) {
  options.dump_dir = folder.path("dumps");
  Rig rig(sums_of(numbers(2048)), options);
  const Split whole = rig.split();
  Split part = rig.split(1024, 1024);
  part.whole = &whole;
  const driver::Injection injection(driver::Fault::Event, 1, "clEnqueueReadBuffer");
  return dump_of([&] { rig.mapper->map(part); });
}

void rewrite(const std::string& path, const std::string& section, const std::string& from, const std::string& to) {
  ModelFile dump = ModelFile::load(path, "launch", 1);
  std::vector<std::string> strings = dump.strings(section);
  strings[0].replace(strings[0].find(from), from.size(), to);
  dump.put(section, strings);
  OutputFile file(path);
  dump.write(file);
  file.commit();
}

TEST_CASE("a failed launch is saved in private as it started, and runs again alone", "[dump]") {
  const TempDir folder;
  const std::string path = failed_launch(folder, GENERATE(from_range(kernel_backends())).options);
  const driver::Counts failed = driver::counts();
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  const std::vector<std::string> buffers = ModelFile::load(path, "launch", 1).strings("buffers");
  const std::vector<std::int64_t> records = numbers(2048).collect(1024, 1024);
  CHECK(buffers.back().ends_with({reinterpret_cast<const char*>(records.data()), 8 * records.size()}));
  CHECK(std::ranges::count(buffers, std::string(8, '\0')) == 1);  // the block counter, before the kernel moved it

  const Replay replay = replay_launch(path);
  CHECK(replay.error == "");
  CHECK(replay.kernels == 1);
  CHECK(replay.run_seconds > 0);
  CHECK(driver::counts().launches == failed.launches + 1);
  CHECK(driver::counts().groups == failed.groups);

  const driver::Injection again(driver::Fault::Event, 1, "clEnqueueNDRangeKernel");
  CHECK_THAT(replay_launch(path).error, ContainsSubstring("failed in a kernel with OpenCL error -5"));
}

TEST_CASE("a failed build is saved, and its replay gives the compiler's log", "[dump]") {
  const TempDir folder;
  OpenClDevice device(discovered_devices().devices.front(), {.dump_dir = folder.path()});
  const std::string path = dump_of([&] { device.compile("kernel void broken() { no_such_name; }", ""); });
  const Replay replay = replay_launch(path);
  CHECK(replay.kernels == 0);
  CHECK_THAT(replay.error, ContainsSubstring("no_such_name"));
}

TEST_CASE("a launch of several calls with local memory is saved and replayed", "[dump]") {
  const TempDir folder;
  const FoundDevice found = tested_device();
  OpenClDevice device(found, {.dump_dir = folder.path()});
  const auto program = device.compile(R"(
    kernel void reverse(global int* values, local int* copy, int add) {
      copy[get_local_id(0)] = values[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      values[get_local_id(0)] = copy[3 - get_local_id(0)] + add;
    })",
                                      "");
  const auto queue = device.borrow_queue();
  const std::array values{1, 2, 3, 4};
  const DeviceBuffer buffer = queue->copy_of(std::as_bytes(std::span(values)));
  const std::vector calls(3, Call{program, "reverse", 4, 4, {buffer, LocalBytes{16}, 10}});
  std::array<int, 4> result{};
  queue->run(calls, std::array{Queue::Download{buffer, std::as_writable_bytes(std::span(result))}});
  CHECK(result == std::array{34, 33, 32, 31});

  const driver::Injection injection(driver::Fault::Once, 2, "clEnqueueNDRangeKernel");
  const Replay replay = replay_launch(dump_of([&] { queue->run(calls); }));
  CHECK(replay.error == "");
  CHECK(replay.kernels == 3);
}

TEST_CASE("a dump that cannot be written leaves the device's error", "[dump]") {
  const TempDir folder;
  EngineOptions options = cpu_shape().options;
  options.dump_dir = folder.write("a file", "") + "/dumps";
  Rig rig(sums_of(numbers(100)), options);
  const driver::Injection injection(driver::Fault::Once, 1, "clEnqueueNDRangeKernel");
  CHECK_THROWS_WITH(rig.maps_right(rig.split()), ContainsSubstring("OpenCL error -5 (it could not be saved"));
}

TEST_CASE("a damaged dump is refused", "[dump]") {
  const TempDir folder;
  const std::string path = failed_launch(folder, cpu_shape().options);
  const std::string sound = read_file(path);
  std::string flipped = sound;
  flipped[sound.size() / 2] ^= 1;
  for (const std::string& bytes : {std::string(), std::string("text"), sound.substr(0, sound.size() - 1), flipped}) {
    CHECK_THROWS_WITH(replay_launch(folder.write("damaged", bytes)), ContainsSubstring("is damaged"));
  }
  for (const auto& [from, to] : {std::pair("[3,0]", "[3,99]"), {"\"sizes\":[", "\"sizes\":[5,"}, {"{", "["}}) {
    rewrite(folder.write("edited", sound), "launch", from, to);
    CHECK_THROWS_AS(replay_launch(folder.path("edited")), InputError);
  }
  CHECK_THROWS_AS(replay_launch(folder.path("absent")), InputError);
  CHECK_THROWS_AS(replay_launch(path, "gpu99"), DeviceError);
}

#ifdef YOKE_COMMAND
TEST_CASE("the command replays a dump, and its status is the outcome", "[dump]") {
  const TempDir folder;
  const std::string path = failed_launch(folder, cpu_shape().options);
  const Outcome sound = shell(folder.path(), "yoke replay dumps/*");
  CHECK(sound.status == 0);
  CHECK_THAT(sound.out, ContainsSubstring("ran without an error in"));

  rewrite(path, "launch", "yoke_map", "no_kernel");
  const Outcome failing = shell(folder.path(), "yoke replay dumps/* --device " + device_kind());
  CHECK(failing.status == 1);
  CHECK_THAT(failing.err, ContainsSubstring("clCreateKernel"));
  CHECK(shell(folder.path(), "yoke replay").status == 2);
}
#endif

}  // namespace
}  // namespace yoke::test
