#include "yoke/devices.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "cli/commands.hpp"
#include "yoke/error.hpp"
#include "yoke/io/output.hpp"
#include "yoke/profile.hpp"

namespace yoke::cli {
namespace {

void write_ceilings(const std::vector<DeviceInfo>& devices, const std::string& path) {
  OutputFile file(path);
  boost::json::object all;
  for (const DeviceInfo& device : devices) {
    const Ceilings ceilings = measure_ceilings(device);
    all[device.id] = {{"name", device.name},
                      {"operations", ceilings.operations},
                      {"double_operations", ceilings.double_operations},
                      {"memory_bytes", ceilings.memory_bytes},
                      {"cache_bytes", ceilings.cache_bytes},
                      {"link_bytes", ceilings.link_bytes}};
  }
  file.write(boost::json::serialize(all) + '\n');
  file.commit();
}

}  // namespace

void devices_command(Arguments arguments) {
  const Flags flags(
      "yoke devices", "Lists the host and every OpenCL device, by the ids that --device takes.",
      {{"", {{"ceilings", "FILE", "Measure the most that each does in a second, and write that as JSON"}}}}, arguments);
  if (!flags.operands().empty()) throw UsageError("this command takes no input");
  const DeviceList list = list_devices();
  fmt::print("{:<8}{:>6}{:>12}  {:<8}{}\n", "id", "units", "memory GiB", "double", "name");
  for (const DeviceInfo& device : list.devices) {
    fmt::print("{:<8}{:>6}{:>12.1f}  {:<8}{} ({})\n", device.id, device.compute_units,
               static_cast<double>(device.memory) / (1 << 30), device.has_double ? "yes" : "no", device.name,
               device.driver);
  }
  for (const std::string& hint : list.hints) fmt::print("note: {}\n", hint);
  if (flags.has("ceilings")) write_ceilings(list.devices, flags.text("ceilings"));
}

}  // namespace yoke::cli
