#pragma once

// The page's pictures. None grows with the number of spans, passes or iterations.

#include "profile/markup.hpp"
#include "profile/stages.hpp"

namespace yoke::profile {

/// The first stages of those passed below have a colour of their own, and are numbered from 1.
inline constexpr std::size_t coloured_stages = 8;
inline std::string colour_of(std::size_t stage) {
  return stage < coloured_stages ? fmt::format("c{}", stage + 1) : "other";
}

/// A lane for the passes, and one for each activity of each device.
Markup timeline(const Profile& profile, std::span<const StageSummary> stages);

/// The coloured stages under the device's memory roof and under its cache roof; nothing if none was counted there.
Markup rooflines(const DeviceInfo& device, const Ceilings& ceilings, std::span<const StageSummary> stages);

/// Speed against compute units, for the coloured stages that were measured so.
Markup share_curves(std::span<const StageSummary> stages);

Markup convergence_curve(const Convergence& convergence);

}  // namespace yoke::profile
