#include "schedule/history.hpp"

#include <fmt/core.h>

#include <boost/describe.hpp>
#include <boost/json.hpp>

namespace yoke {

BOOST_DESCRIBE_ENUM(KernelShape, OfDevice, Cpu, Gpu)
BOOST_DESCRIBE_STRUCT(KernelTuning, (), (shape, lanes, packets, jam, group))
BOOST_DESCRIBE_STRUCT(Estimate, (), (mean, weight))
BOOST_DESCRIBE_STRUCT(Cost, (), (setup, fixed, held, sent, feeding))
BOOST_DESCRIBE_STRUCT(Startup, (), (drivers, load, compile))
BOOST_DESCRIBE_STRUCT(Experience::Known, (), (cost, shares_cores, used_at))
BOOST_DESCRIBE_STRUCT(Experience, (), (devices, worked, look_after, paid_until, verifying, jobs_per_run))
BOOST_DESCRIBE_STRUCT(TuningRecord, (), (best, tried, worked))
BOOST_DESCRIBE_STRUCT(Reading, (), (device_paid))

namespace {

constexpr std::uint64_t most_entries = 4096;

template <class Entry>
std::string text_of(const Entry& entry) {
  return boost::json::serialize(boost::json::value_from(entry));
}

/// Empty for jobs that were too short to be worth a file.
std::string text_of(Experience experience) {
  experience.jobs_per_run = experience.jobs_in_run;
  return experience.worked_in_run < 0.002 ? "" : text_of<Experience>(experience);
}

}  // namespace

History::History(const std::string& cache_dir, std::string setting)
    : files_(cache_dir, "history", most_entries), setting_(std::move(setting)) {}

History::~History() { save(); }

template <class Entry>
std::string History::name_of(std::uint64_t key) const {
  return fmt::format("{}\n{}\n{:x}", setting_, typeid(Entry).name(), key);
}

template <class Entry>
Entry& History::entry(std::uint64_t key) {
  auto& table = std::get<Table<Entry>>(tables_);
  if (table.size() == most_entries && !table.contains(key)) {
    save(table);
    table.clear();
  }
  const auto [found, is_new] = table.try_emplace(key);
  Kept<Entry>& kept = found->second;
  if (const auto text = is_new ? files_.load(name_of<Entry>(key)) : std::nullopt) {
    try {
      kept = {boost::json::value_to<Entry>(boost::json::parse(*text)), *text};
    } catch (const std::exception&) {
      return kept.entry;  // of another version
    }
  }
  return kept.entry;
}

template <class Entry>
void History::save(Table<Entry>& table) {
  for (auto& [key, kept] : table) {
    std::string text = text_of(kept.entry);
    if (text.empty() || text == kept.saved || (kept.saved.empty() && text == text_of(Entry{}))) continue;
    files_.store(name_of<Entry>(key), text);
    kept.saved = std::move(text);
  }
}

void History::save() {
  std::apply([&](auto&... table) { (save(table), ...); }, tables_);
  since_save_ = {};
}

template Startup& History::entry(std::uint64_t);
template Experience& History::entry(std::uint64_t);
template TuningRecord& History::entry(std::uint64_t);
template Reading& History::entry(std::uint64_t);

}  // namespace yoke
