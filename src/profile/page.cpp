// Fills templates/page.html.

#include <algorithm>
#include <utility>

#include "profile/diagnosis.hpp"
#include "profile/figures.hpp"
#include "profile/names.hpp"
#include "templates.hpp"

namespace yoke {
namespace {

using namespace profile;

Markup meter(double fraction) {
  return markup(R"(<span class="meter"><i style="width:{:.1f}%"></i></span>)", 100 * std::min(fraction, 1.0));
}

Markup utilisation(const Profile& run) {
  const double seconds = end_of(run);
  Markup tiles = markup(R"(<div class="tile"><h3>Time</h3><b>{}</b><p>{}</p></div>)", duration(seconds),
                        counted(std::ssize(run.jobs), "pass over a dataset", "passes over datasets"));
  auto add = [&](std::string_view name, std::string_view detail, const auto& counts) {
    const double busy = seconds > 0 ? Intervals::of(run.spans, counts).seconds() / seconds : 0;
    tiles += markup(R"(<div class="tile"><h3>{} busy</h3><b>{}</b>{}<p>{}</p></div>)", name, percent(busy), meter(busy),
                    detail);
  };
  add("I/O", "reading and parsing", is_io);
  for (const DeviceInfo& device : run.devices) {
    add(device.id, fmt::format("{} ({})", device.name, device.driver), [&](const Profile::Span& span) {
      return span.device == device.id && span.activity != Profile::Activity::Read &&
             span.activity != Profile::Activity::Build;
    });
  }
  return tiles;
}

/// The cells that say how a stage fared on one device.
Markup verdict(const StageSummary& stage, const std::string& device, const PageOptions& options) {
  const auto ceilings = options.ceilings.find(device);
  const auto reached = ceilings == options.ceilings.end() ? std::nullopt : attained(stage, device, ceilings->second);
  const auto [name, evidence] = bottleneck(stage, device, reached);
  Markup cells = markup("<td><b>{}</b> <small>{}</small></td>", name, evidence);
  for (const auto roof : {&Attained::compute, &Attained::memory, &Attained::cache}) {
    cells += reached ? markup(R"(<td class="number">{}{}</td>)", percent(*reached.*roof), meter(*reached.*roof))
                     : markup("<td></td>");
  }
  const auto share = smallest_share(stage, device);
  cells += share ? markup(R"(<td class="number">{} of {}</td>)", share->compute_units, share->of) : markup("<td></td>");
  return cells;
}

Markup stage_rows(std::span<const StageSummary> stages, const PageOptions& options) {
  const std::size_t shown = std::min(stages.size(), coloured_stages);
  Markup rows;
  for (std::size_t i = 0; i < shown; ++i) {
    const StageSummary& stage = stages[i];
    auto uses = stage.uses;
    if (uses.empty()) uses["host"].records = stage.records;
    Markup head =
        markup(R"(<td rowspan="{0}"><span class="chip {1}">{2}</span>{3}</td>)"
               R"(<td rowspan="{0}" class="number">{4}</td><td rowspan="{0}" class="number">{5}</td>)",
               uses.size(), colour_of(i), i + 1, stage.name, stage.jobs.size(), duration(stage.time.seconds()));
    for (const auto& [device, use] : uses) {
      rows += markup(R"(<tr>{}<td>{}</td><td class="number">{}</td>{}</tr>)", std::exchange(head, {}), device,
                     amount(static_cast<double>(use.records)), verdict(stage, device, options));
    }
  }
  if (stages.size() > shown) {
    rows +=
        markup(R"(<tr><td colspan="10"><span class="chip other"></span><small>{}, listed at the end</small></td></tr>)",
               counted(static_cast<std::int64_t>(stages.size() - shown), "shorter stage", "shorter stages"));
  }
  return rows;
}

}  // namespace

std::string profile_page(const Profile& profile, const PageOptions& options) {
  const Profile run = without_probes(profile);
  std::vector<StageSummary> stages = summarise(run);
  std::ranges::stable_sort(stages, std::greater(), [](const StageSummary& stage) { return stage.time.seconds(); });

  Markup notices;
  for (const std::string& notice : run.notices) notices += markup(R"(<p class="notice">{}</p>)", notice);
  Markup figures;
  std::vector<DeviceInfo> devices = run.devices;
  std::ranges::stable_sort(devices, std::greater(), [&](const DeviceInfo& device) {
    double seconds = 0;
    for (const StageSummary& stage : stages)
      seconds += stage.uses.contains(device.id) ? stage.uses.at(device.id).seconds : 0;
    return seconds;
  });
  for (const DeviceInfo& device : devices) {
    if (options.ceilings.contains(device.id)) figures += rooflines(device, options.ceilings.at(device.id), stages);
  }
  figures += convergence_curve(options.convergence);
  figures += share_curves(stages);

  return fmt::format(fmt::runtime(templates::page), fmt::arg("style", templates::style),
                     fmt::arg("title", embedded(options.title)), fmt::arg("notices", notices.html),
                     fmt::arg("utilisation", utilisation(run).html), fmt::arg("timeline", timeline(run, stages).html),
                     fmt::arg("stages", stage_rows(stages, options).html), fmt::arg("figures", figures.html),
                     fmt::arg("explanation", embedded(explain(profile))),
                     fmt::arg("probes", duration(Intervals::of(profile.spans, is_probe).seconds())));
}

}  // namespace yoke
