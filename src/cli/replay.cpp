#include "yoke/replay.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "yoke/error.hpp"

namespace yoke::cli {

void replay_command(Arguments arguments) {
  const Flags flags("yoke replay FILE",
                    "Builds and runs, alone, a launch that --dump saved. A dump holds code: replay only those that you "
                    "trust.",
                    {{"", {{"device", "ID", "An id from `yoke devices` (default: the one that it was saved on)"}}}},
                    arguments);
  if (flags.operands().size() != 1) throw UsageError("name one file that --dump saved");
  const Replay replay = replay_launch(flags.operands().front(), flags.text_or_empty("device"));
  fmt::print("saved on {}\nreplayed on {}: {} ({})\n", replay.saved_on, replay.device.id, replay.device.name,
             replay.device.driver);
  if (!replay.error.empty()) throw DeviceError(replay.error);
  fmt::print("built in {:.3f} s\n", replay.build_seconds);
  if (replay.kernels > 0) fmt::print("ran without an error in {:.6f} s\n", replay.run_seconds);
}

}  // namespace yoke::cli
