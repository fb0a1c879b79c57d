#include <fmt/core.h>

#include "profile/names.hpp"
#include "profile/stages.hpp"

namespace yoke {

std::string explain(const Profile& profile) {
  using namespace yoke::profile;
  constexpr std::size_t most_reasons = 8;

  std::string text;
  for (const StageSummary& stage : summarise(without_probes(profile))) {
    text += fmt::format("{}: {}, {} {}, {}, on {}\n", stage.name, counted(std::ssize(stage.jobs), "pass", "passes"),
                        amount(static_cast<double>(stage.records)), stage.records == 1 ? "record" : "records",
                        duration(stage.time.seconds()), placement(stage));
    for (const auto& [reason, passes] : std::span(stage.reasons).first(std::min(stage.reasons.size(), most_reasons))) {
      const bool always = passes >= std::ssize(stage.jobs);
      text += fmt::format("  - {}{}\n", reason, always ? "" : " (" + counted(passes, "pass", "passes") + ')');
    }
    if (stage.reasons.size() > most_reasons)
      text += fmt::format("  - and {} more\n", stage.reasons.size() - most_reasons);
  }
  return text;
}

}  // namespace yoke
