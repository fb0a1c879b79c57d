#include "yoke/devices.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "yoke/error.hpp"

namespace yoke::cli {

void devices_command(Arguments arguments) {
  const Flags flags("yoke devices", "Lists the host and every OpenCL device, by the ids that --device takes.", {},
                    arguments);
  if (!flags.operands().empty()) throw UsageError("this command takes no input");
  const DeviceList list = list_devices();
  fmt::print("{:<8}{:>6}{:>12}  {:<8}{}\n", "id", "units", "memory GiB", "double", "name");
  for (const DeviceInfo& device : list.devices) {
    fmt::print("{:<8}{:>6}{:>12.1f}  {:<8}{} ({})\n", device.id, device.compute_units,
               static_cast<double>(device.memory) / (1 << 30), device.has_double ? "yes" : "no", device.name,
               device.driver);
  }
  for (const std::string& hint : list.hints) fmt::print("note: {}\n", hint);
}

}  // namespace yoke::cli
