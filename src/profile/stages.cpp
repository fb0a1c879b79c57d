#include "profile/stages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "profile/names.hpp"

namespace yoke::profile {
namespace {

std::optional<Work> mean_work(const Profile& profile, const std::vector<int>& jobs) {
  Work mean;
  double records = 0;
  for (const int index : jobs) {
    const Profile::Job& job = profile.jobs[index];
    if (!job.work || job.records == 0) continue;
    records += static_cast<double>(job.records);
    for (const auto count : {&Work::operations, &Work::double_operations, &Work::memory_bytes, &Work::cache_bytes}) {
      mean.*count += (*job.work.*count - mean.*count) * static_cast<double>(job.records) / records;
    }
  }
  return records > 0 ? std::optional(mean) : std::nullopt;
}

void add_up(const Profile& profile, StageSummary& stage) {
  std::vector<Intervals::Interval> times;
  std::map<std::string_view, std::size_t> reasons;
  for (const int index : stage.jobs) {
    const Profile::Job& job = profile.jobs[index];
    times.push_back({job.begin, job.end});
    stage.records += job.records;
    stage.shares.insert(stage.shares.end(), job.shares.begin(), job.shares.end());
    for (const auto& [device, use] : job.uses) {
      if (use.records == 0) continue;
      stage.uses[device].records += use.records;
      stage.uses[device].seconds += use.seconds;
    }
    for (const std::string& reason : job.reasons) {
      const auto [place, is_new] = reasons.emplace(reason, stage.reasons.size());
      if (is_new) stage.reasons.push_back({reason, 0});
      ++stage.reasons[place->second].passes;
    }
  }
  stage.time = Intervals(std::move(times));
  stage.work = mean_work(profile, stage.jobs);
}

void number_namesakes(std::vector<StageSummary>& stages) {
  std::map<std::string, std::vector<StageSummary*>> namesakes;
  for (StageSummary& stage : stages) namesakes[stage.name].push_back(&stage);
  for (const auto& [name, group] : namesakes) {
    if (group.size() == 1) continue;
    for (std::size_t i = 0; i < group.size(); ++i) group[i]->name = fmt::format("{} #{}", name, i + 1);
  }
}

}  // namespace

std::vector<StageSummary> summarise(const Profile& profile) {
  std::vector<bool> parses(profile.jobs.size());
  for (const Profile::Span& span : profile.spans) {
    if (span.job >= 0 && span.activity == Profile::Activity::Parse) parses.at(span.job) = true;
  }
  std::vector<StageSummary> stages;
  std::vector<std::size_t> stage_of_job;
  std::map<std::pair<std::uint64_t, bool>, std::size_t> by_kind;
  for (int index = 0; index < std::ssize(profile.jobs); ++index) {
    // Passes without a functor are all of one kind, whether they read a file or go over stored records.
    const Profile::Job& job = profile.jobs[index];
    const bool reads = job.functor.empty() && parses[index];
    const auto [place, is_new] = by_kind.emplace(std::pair(job.kind, reads), stages.size());
    if (is_new) stages.push_back({reads ? "(read)" : job.functor.empty() ? "(scan)" : functor_name(job.functor)});
    stages[stage_of_job.emplace_back(place->second)].jobs.push_back(index);
  }
  for (const Profile::Span& span : profile.spans) {
    if (span.job >= 0) stages[stage_of_job.at(span.job)].spans.push_back(span);
  }
  for (StageSummary& stage : stages) add_up(profile, stage);
  number_namesakes(stages);
  return stages;
}

std::string placement(const StageSummary& stage) {
  if (stage.uses.size() < 2) return stage.uses.empty() ? "host" : stage.uses.begin()->first;
  std::multimap<std::int64_t, std::string, std::greater<>> by_records;
  double total = 0;
  for (const auto& [device, use] : stage.uses) {
    by_records.emplace(use.records, device);
    total += static_cast<double>(use.records);
  }
  std::vector<std::string> parts;
  for (const auto& [records, device] : by_records) parts.push_back(device + ' ' + percent(records / total));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace yoke::profile
