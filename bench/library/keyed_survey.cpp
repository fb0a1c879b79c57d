// Yoke's side of bench/races/keyed_survey.py, on the public API alone. Each shape prints its seconds, its peak memory
// until then and a checksum as JSON, as does its namesake in bench/survey_jobs.py.

#include <fmt/core.h>
#include <sys/resource.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <numeric>
#include <yoke/stopwatch.hpp>
#include <yoke/yoke.hpp>

namespace {

using Pair = yoke::KeyValue<std::int64_t, double>;
using Pairs = yoke::Dataset<Pair>;
using NamedPair = yoke::KeyValue<yoke::Text, double>;

constexpr std::string_view name_prefix = "https://example.com/catalogue/item/";

std::vector<Pair> read_pairs(const std::string& path) {
  std::vector<Pair> pairs(std::filesystem::file_size(path) / sizeof(Pair));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(pairs.data()), static_cast<std::streamsize>(pairs.size() * sizeof(Pair)));
  return pairs;
}

yoke::Dataset<NamedPair> with_long_names(const Pairs& pairs) {
  auto name = [](yoke::HostContext auto ctx, const Pair& pair) {
    ctx.emit(fmt::format("{}{}", name_prefix, pair.key), pair.value);
  };
  return pairs.map(name).pairs<yoke::Text, double>();
}

std::int64_t number_of(std::int64_t key) { return key; }
std::int64_t number_of(yoke::Text name) {
  std::int64_t key = 0;
  std::from_chars(name.data() + name_prefix.size(), name.end(), key);
  return key;
}

enum class Order : std::uint8_t { Any, Checked };

/// Times `work`; as the median of many runs, if it is short. `digest(record)` gives a key and a whole number.
template <class Work, class Digest>
void report(Order order, const Work& work, const Digest& digest) {
  constexpr double least_seconds = 0.02;
  const yoke::Stopwatch first;
  const auto result = work();
  std::vector seconds{first.seconds()};
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  while (seconds.front() < least_seconds && first.seconds() < 5 * least_seconds) {
    const yoke::Stopwatch again;
    work();
    seconds.push_back(again.seconds());
  }
  std::ranges::sort(seconds);

  std::uint64_t count = 0;
  std::uint64_t content = 0;
  std::uint64_t places = 0;
  result.for_each([&](const auto& record) {
    const auto [key, value] = digest(record);
    content += static_cast<std::uint64_t>(number_of(key)) * static_cast<std::uint64_t>(value);
    places += ++count * static_cast<std::uint64_t>(number_of(key));
  });
  fmt::print("{{\"seconds\": {}, \"peak_mb\": {}, \"checksum\": [{}, {}, {}]}}\n", seconds[seconds.size() / 2],
             usage.ru_maxrss / 1024, count, content, order == Order::Checked ? places : 0);
}

template <class K>
void sum(const yoke::Dataset<yoke::KeyValue<K, double>>& pairs) {
  auto by_key = [](auto ctx, auto pair) {
    const auto& [key, value] = pair;
    ctx.emit(key, value);
  };
  report(
      Order::Any, [&] { return pairs.map(by_key).template reduce_by_key<K>(yoke::sum<double>); }, std::identity());
}

template <class K>
void sort(const yoke::Dataset<yoke::KeyValue<K, double>>& pairs) {
  report(
      Order::Checked, [&] { return pairs.sort_by([](const auto& pair) { return pair.key; }); }, std::identity());
}

struct Statistics {
  std::int64_t count;
  double sum;
  double min;
  double max;
};

/// By a key of two members.
void statistics(const Pairs& pairs) {
  auto by_key = [](auto ctx, auto pair) {
    const auto& [key, value] = pair;
    ctx.emit(std::pair(key >> 8, key & 255), yoke::make<Statistics>(1, value, value, value));
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto merge = yoke::combiner(Statistics{0, 0, infinity, -infinity}, [](auto a, auto b) {
    const auto& [count_a, sum_a, min_a, max_a] = a;
    const auto& [count_b, sum_b, min_b, max_b] = b;
    return yoke::make<Statistics>(count_a + count_b, sum_a + sum_b, yoke::min(min_a, min_b), yoke::max(max_a, max_b));
  });
  report(
      Order::Any, [&] { return pairs.map(by_key).reduce_by_key<std::pair<std::int64_t, std::int64_t>>(merge); },
      [](const auto& one) {
        const auto& [count, sum, min, max] = one.value;
        return Pair{one.key.first * 256 + one.key.second, static_cast<double>(count) + sum + min + max};
      });
}

void top(const Pairs& pairs) {
  auto order = [](const Pair& pair) { return std::pair(yoke::descending(pair.value), pair.key); };
  report(
      Order::Checked, [&] { return pairs.top(100, order); }, std::identity());
}

void group(const Pairs& pairs) {
  report(
      Order::Checked, [&] { return yoke::group_by_key(pairs); },
      [](const auto& one) {
        return Pair{one.key, std::reduce(one.value.begin(), one.value.end())};
      });
}

/// With the first tenth of the same pairs.
void join(const Pairs& pairs) {
  report(
      Order::Checked, [&] { return yoke::join(pairs, pairs.slice(0, pairs.size() / 10)); },
      [](const auto& one) {
        return Pair{one.key, one.left * one.right};
      });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Pairs&)> shapes{
      {"sum", sum},
      {"sum_by_name", [](const Pairs& pairs) { sum(with_long_names(pairs)); }},
      {"statistics", statistics},
      {"sort", sort},
      {"sort_by_name", [](const Pairs& pairs) { sort(with_long_names(pairs)); }},
      {"top", top},
      {"group", group},
      {"join", join}};
  if (argc != 4 || !shapes.contains(argv[1])) {
    fmt::print(stderr, "usage: keyed_survey SHAPE THREADS FILE\n");
    return 2;
  }
  const yoke::Engine engine({.threads = std::stoi(argv[2])});
  shapes.at(argv[1])(engine.from(read_pairs(argv[3])));
} catch (const std::exception& error) {
  fmt::print(stderr, "keyed_survey: {}\n", error.what());
  return 1;
}
