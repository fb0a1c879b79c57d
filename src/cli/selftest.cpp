#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <filesystem>

#include "bench/checks.hpp"
#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/opencl_devices.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke::cli {
namespace {

using bench::Check;

std::vector<Check> chosen_checks(const Flags& flags) {
  const std::int64_t rows = flags.integer("rows", 100, 10'000'000);
  std::vector<Check> checks;
  for (auto* group : {bench::functor_checks, bench::emit_checks, bench::job_checks}) {
    std::ranges::move(group(rows), std::back_inserter(checks));
  }
  const std::vector<std::string> words = flags.list("only");
  auto is_in = [](const Check& check, const std::string& word) { return check.name.find(word) != std::string::npos; };
  for (const std::string& word : words) {
    if (std::ranges::none_of(checks, [&](const Check& check) { return is_in(check, word); })) {
      throw UsageError(fmt::format("no check has \"{}\" in its name", word));
    }
  }
  std::erase_if(checks, [&](const Check& check) {
    return !words.empty() && std::ranges::none_of(words, [&](const std::string& word) { return is_in(check, word); });
  });
  return checks;
}

std::vector<std::string> shapes_for(const DeviceInfo& device, const Flags& flags) {
  if (flags.has("kernel-shape")) return {flags.text("kernel-shape")};
  if (device.kind == "cpu") return {"cpu", "gpu"};
  return {"gpu"};
}

std::string heading(const std::vector<DeviceInfo>& devices, const Flags& flags) {
  const DeviceList all = list_devices();
  std::string text = fmt::format("yoke {} self-test on {} rows\n", YOKE_VERSION, flags.text("rows"));
  text += fmt::format("{:<8}{}\n", "host", all.devices.front().name);
  for (const DeviceInfo& device : devices) {
    const char* precision = !device.has_double ? "no double" : flags.has("hide-double") ? "double hidden" : "double";
    text += fmt::format("{1:<8}{2}\n{0:<8}{3}\n{0:<8}{4} units, {5} MiB, {6}\n{0:<8}{7}\n", "", device.id, device.name,
                        device.driver, device.compute_units, device.memory >> 20, precision, device.limits);
  }
  for (const std::string& hint : all.hints) text += fmt::format("note: {}\n", hint);
  return text + fmt::format("\n{:<8}{:<7}{:<32}{:>8}  {}\n", "device", "shape", "check", "seconds", "verdict");
}

std::string first_difference(const std::vector<double>& answer, const std::vector<double>& expected, double tolerance) {
  auto agree = [=](double given, double right) { return std::abs(given - right) <= tolerance * std::abs(right); };
  const auto [given, right] = std::ranges::mismatch(answer, expected, agree);
  if (given != answer.end() && right != expected.end()) {
    return fmt::format("number {} of {} is {}, but the host gives {}", right - expected.begin(), expected.size(),
                       *given, *right);
  }
  if (answer.size() == expected.size()) return "";
  return fmt::format("there are {} numbers, but the host gives {}", answer.size(), expected.size());
}

/// Empty if the check passes. The runtime mends on the host what it sees go wrong, so a right answer is not enough.
std::string failure_of(const Check& check, const Engine& engine, const std::vector<double>& expected) {
  std::vector<double> answer;
  try {
    answer = check.run(engine);
  } catch (const Error& error) {
    return error.what();
  }
  const Statistics statistics = engine.statistics();
  if (!statistics.notices.empty()) return statistics.notices.front();
  std::int64_t records = 0;
  for (const DeviceUse& use : statistics.devices) {
    if (use.device.kind == "host" && use.records > 0) return fmt::format("the host mapped {} records", use.records);
    records += use.records;
  }
  return records == 0 ? "the device mapped no record" : first_difference(answer, expected, check.tolerance);
}

void save_kernels(const Engine& engine, const std::filesystem::path& folder, std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  std::filesystem::create_directories(folder);
  for (int number = 0; const std::string& source : engine.kernels()) {
    OutputFile file(folder / fmt::format("{}.{}.cl", name, number++));
    file.write(source);
    file.commit();
  }
}

EngineOptions common_options(const Flags& flags) {
  return {.split_records = flags.has("split-records") ? flags.count("split-records", 1) : 0,
          .device_memory = flags.has("device-memory") ? flags.bytes("device-memory") : 0,
          .hide_double = flags.has("hide-double"),
          .dump_dir = flags.text_or_empty("dump")};
}

EngineOptions options_for(EngineOptions options, const DeviceInfo& device, const std::string& shape,
                          const Check& check) {
  options.device = device.id;
  force_shape(options, shape);
  if (check.device_memory > 0) {
    options.device_memory = check.device_memory;
    options.copy_buffers = true;
  }
  return options;
}

}  // namespace

void selftest_command(Arguments arguments) {
  const FlagGroup own{"",
                      {opencl_devices_flag(),
                       {"only", "LIST", "Run only the checks whose names hold one of these texts"},
                       {"rows", "N", "Records in most checks", "50000"},
                       {"kernel-shape", "cpu|gpu", "Check this shape (default: gpu, and on a CPU device both)"},
                       {"device-memory", "SIZE", "Use no more of each device's memory"},
                       {"hide-double", "", "Emulate double, as on a device without it"},
                       {"split-records", "N", "Records per split"},
                       {"kernels", "DIR", "Write the OpenCL C source of each check's kernels here"},
                       {"dump", "DIR", "Save a launch that fails here, with its data"}}};
  const Flags flags("yoke selftest",
                    "Runs each kind of kernel and each bundled job on each OpenCL device, and compares with the host.",
                    {own}, arguments);
  if (!flags.operands().empty()) throw UsageError("this command takes no input");
  const std::vector<Check> checks = chosen_checks(flags);
  const EngineOptions common = common_options(flags);
  const std::vector<DeviceInfo> devices = opencl_devices_of(flags);

  const Stopwatch total;
  OutputFile table("-");
  table.write(heading(devices, flags));
  std::vector<std::vector<double>> expected;
  for (const Check& check : checks) expected.push_back(check.run(Engine({.device = "host"})));

  int passed = 0;
  int failed = 0;
  for (const DeviceInfo& device : devices) {
    for (const std::string& shape : shapes_for(device, flags)) {
      for (std::size_t i = 0; i < checks.size(); ++i) {
        const Check& check = checks[i];
        // Written first, so that it names the check in which a driver hangs or crashes.
        table.write(fmt::format("{:<8}{:<7}{:<32}", device.id, shape, check.name));
        if (check.needs_double && (!device.has_double || common.hide_double)) {
          table.write(fmt::format("{:>8}  skipped: it needs double\n", ""));
          continue;
        }
        const Stopwatch watch;
        const Engine engine(options_for(common, device, shape, check));
        const std::string failure = boost::replace_all_copy(failure_of(check, engine, expected[i]), "\n", "\n    ");
        table.write(fmt::format("{:>8.2f}  {}{}\n", watch.seconds(), failure.empty() ? "ok" : "FAILED\n    ", failure));
        ++(failure.empty() ? passed : failed);
        if (flags.has("kernels")) {
          save_kernels(engine, flags.text("kernels"), fmt::format("{} {} {}", device.id, shape, check.name));
        }
      }
    }
  }
  table.write(fmt::format("\n{} passed and {} failed in {:.1f} s\n", passed, failed, total.seconds()));
  if (failed > 0) throw DeviceError("the self-test failed; please put its whole table in a bug report");
}

}  // namespace yoke::cli
