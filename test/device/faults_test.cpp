// A fault at each OpenCL call in turn.

#include <dlfcn.h>

#include <set>
#include <sstream>

#include "device/rig.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace yoke::test {
namespace {

using driver::Fault;
using Answer = std::vector<std::int64_t>;
using Job = Answer (*)(const Engine&);

constexpr int records = 512;

Answer table_job(const Engine& engine) {
  auto weigh = [](auto ctx, auto x, auto weights) { ctx.emit(x % 7, x * weights[x % 3]); };
  return engine.range(records).cache().map(weigh, broadcast(Answer{1, 10, 100})).reduce_to_index(7, sum<std::int64_t>);
}

/// Emits more than the first guess, so it is launched again.
Answer emitting_job(const Engine& engine) {
  auto repeat = [](auto ctx, auto x) {
    for (int i = 0; i < 4; ++i) ctx.emit(x + i);
  };
  return engine.range(records).map(repeat).to_dataset<std::int64_t>().collect();
}

/// In the GPU shape, most of its kernels read what an earlier one wrote.
Answer keyed_job(const Engine& engine) {
  auto scatter = [](auto ctx, auto x) { ctx.emit(x % 7, x); };
  Answer answer;
  engine.range(records).map(scatter).reduce_by_key<std::int64_t>(sum<std::int64_t>).for_each([&](const auto& pair) {
    answer.insert(answer.end(), {pair.key, pair.value});
  });
  return answer;
}

/// Its answer ends with the state and the counter. If it fails, it must have changed neither.
Answer stateful_job(const Engine& engine) {
  const State<std::int64_t> state(records, 5);
  const Counter odd;
  auto step = [](auto /*ctx*/, auto x, auto own, auto odd) {
    *own += x;
    *odd += x % 2;
    return *own * 2;
  };
  try {
    Answer answer = engine.range(records).transform(step, state, odd).collect();
    answer.insert(answer.end(), state.values().begin(), state.values().end());
    answer.push_back(odd.value());
    return answer;
  } catch (const DeviceError&) {
    REQUIRE(odd.value() == 0);
    REQUIRE(std::ranges::count(state.values(), 5) == records);
    throw;
  }
}

/// Calls `trial(injection)` with a fault at each call in turn, and returns the functions that failed. It goes function
/// by function, since the number of polls differs from run to run, and would shift the calls after them.
std::set<std::string> at_each_call(
    Fault fault, const std::function<void(const driver::Injection&)>& trial,
    const std::function<void()>& afterwards = [] {}) {
  std::set<std::string> targets;
  auto strikes = [&](const std::string& function, int nth) {
    const driver::Injection injection(fault, nth, function);
    trial(injection);
    if (function.empty()) targets = injection.targets();
    return !injection.struck().empty();
  };
  strikes("", 1);
  std::set<std::string> failed;
  for (const std::string& function : targets) {
    for (int nth = 1;; ++nth) {
      CAPTURE(fault, function, nth);
      if (!strikes(function, nth)) break;
      failed.insert(function);
      afterwards();
    }
  }
  return failed;
}

void require_right_or_device_error(const Answer& right, const driver::Injection& injection,
                                   const std::function<Answer()>& run) {
  try {
    const Answer answer = run();
    REQUIRE(answer == right);
  } catch (const DeviceError& error) {
    CAPTURE(error.what());
    REQUIRE(injection.struck() != "");
  }
}

EngineOptions in_one_split(EngineOptions options) {
  options.split_records = records;
  return options;
}

TEST_CASE("every OpenCL function that the library calls is interposed", "[faults]") {
  Dl_info library{};
  REQUIRE(dladdr(dlsym(RTLD_NEXT, "_ZN4yoke12list_devicesEv"), &library) != 0);
  const TempDir folder;
  std::istringstream names(
      shell(folder.path(), "nm -Du '" + std::string(library.dli_fname) + "' | grep -o ' cl[A-Z][A-Za-z]*'").out);
  int count = 0;
  for (std::string name; names >> name; ++count) {
    CAPTURE(name);
    CHECK(dlsym(RTLD_DEFAULT, name.c_str()) != dlsym(RTLD_NEXT, name.c_str()));
  }
  CHECK(count > 20);
}

TEST_CASE("a fault in discovery is a hint, and costs at most one device of those listed", "[faults][two-devices]") {
  const Discovery& sound = discovered_devices();
  const auto failed = at_each_call(Fault::Once, [&](const driver::Injection& injection) {
    const Discovery found = discover_devices();
    if (found.devices.size() < sound.devices.size()) REQUIRE(found.hints.size() > sound.hints.size());
    if (injection.struck().ends_with("Info")) REQUIRE(found.devices.size() + 1 >= sound.devices.size());
  });
  CHECK(failed.contains("clGetDeviceInfo"));
}

TEST_CASE("a fault while a kernel is compiled is a DeviceError, and leaves no handle behind", "[faults]") {
  const FoundDevice found = tested_device();
  const Trace traced = trace(*sums_of(numbers(1)));
  const std::int64_t handles = driver::counts().handles;
  auto compile = [&](const driver::Injection& injection) {
    require_right_or_device_error({true}, injection, [&]() -> Answer {
      return {OpenClDevice(found, {.threads = 1}).build(traced.program, {}, false) != nullptr};
    });
  };
  CHECK(at_each_call(Fault::Once, compile, [&] {
          REQUIRE(driver::counts().handles == handles);
        }).contains("clCreateProgramWithSource"));
}

TEST_CASE("on a named device a fault gives the right answer or DeviceError, and the engine goes on", "[faults]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  const Job job = GENERATE(as<Job>{}, table_job, emitting_job, keyed_job, stateful_job);
  const Answer right = job(Engine(host().options));
  const std::int64_t handles = driver::counts().handles;
  CAPTURE(backend);
  for (const Fault fault : {Fault::Once, Fault::Lost, Fault::Event}) {
    const Engine engine(in_one_split(backend.options));
    auto run = [&] { return job(engine); };
    auto goes_on = [&] { REQUIRE(run() == right); };
    goes_on();
    const auto failed = at_each_call(
        fault, [&](const auto& injection) { require_right_or_device_error(right, injection, run); }, goes_on);
    CHECK(failed.contains("clEnqueueNDRangeKernel"));
    require_ran_on(backend, engine);
  }
  CHECK(driver::counts().handles == handles);
}

TEST_CASE("a fault while a named device starts or ends leaves the engine usable and no handle behind", "[faults]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  const Answer right = table_job(Engine(backend.options));
  const std::int64_t handles = driver::counts().handles;
  CAPTURE(backend);
  const auto failed = at_each_call(
      Fault::Once,
      [&](const driver::Injection& injection) {
        const Engine engine(in_one_split(backend.options));
        require_right_or_device_error(right, injection, [&] { return table_job(engine); });
        if (!injection.struck().empty()) REQUIRE(table_job(engine) == right);
      },
      [&] { REQUIRE(driver::counts().handles == handles); });
  for (const char* name : {"clCreateContext", "clCreateCommandQueue", "clBuildProgram", "clReleaseContext"}) {
    CHECK(failed.contains(name));
  }
}

TEST_CASE("under auto a fault changes no answer, and a notice says that the device was benched", "[faults]") {
  // A failure of these cannot be ignored, unlike that of a release or of loading a cached program.
  const std::set<std::string> fatal{"clCreateContext",      "clCreateCommandQueue",   "clCreateBuffer",
                                    "clSetKernelArg",       "clEnqueueNDRangeKernel", "clEnqueueReadBuffer",
                                    "clEnqueueWriteBuffer", "clWaitForEvents"};
  Backend backend = GENERATE(cpu_shape(4, 1, 1), gpu_shape());
  const Job job = GENERATE(as<Job>{}, table_job, emitting_job, stateful_job);
  // With every choice fixed, `tune` only brings the device in at once.
  backend.options.kernel.jam = 1;
  backend.options.kernel.group = 128;
  const Answer right = job(Engine(host().options));
  REQUIRE(job(Engine(backend.options)) == right);
  backend.options.device = "auto";
  backend.options.tune = true;
  backend.options.threads = 2;  // or the host's own trial would take every block
  const std::int64_t handles = driver::counts().handles;
  CAPTURE(backend);
  for (const Fault fault : {Fault::Once, Fault::Lost, Fault::Event}) {
    // A device is benched at its first failure, so its loss differs only in the clearing up.
    if (fault == Fault::Lost && job != table_job) continue;
    auto trial = [&](const driver::Injection& injection) {
      const Engine engine(in_one_split(backend.options));
      REQUIRE(job(engine) == right);
      if (injection.struck().empty()) REQUIRE(records_on(engine, device_kind()) > 0);
      if (fatal.contains(injection.struck())) REQUIRE_THAT(notices(engine), ContainsSubstring("it is benched"));
    };
    CHECK(at_each_call(fault, trial, [&] {
            REQUIRE(driver::counts().handles == handles);
          }).contains("clEnqueueNDRangeKernel"));
  }
}

}  // namespace
}  // namespace yoke::test
