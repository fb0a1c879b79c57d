#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

/// Small enough that the tests' inputs spill, split partitions again, and merge in several passes.
inline constexpr std::int64_t tiny_memory = 16 << 10;

/// Each back end with room to spare, and with a tiny budget, small splits and one thread in turn.
inline std::vector<Backend> setups() {
  std::vector<Backend> all = backends();
  for (Backend backend : backends()) {
    backend.name += ", tiny budget";
    backend.options.memory = tiny_memory;
    backend.options.split_records = 700;
    all.push_back(backend);
  }
  all.push_back({"host, one thread", {.device = "host", .threads = 1, .memory = 300 << 10}});
  return all;
}

/// Also requires that a tiny budget made the engine spill, and that a large one did not.
inline void require_ran_as(const Backend& setup, const Engine& engine) {
  require_ran_on(setup, engine);
  if (setup.options.memory == 0) REQUIRE(engine.statistics().spilled_bytes == 0);
  if (setup.options.memory == tiny_memory) REQUIRE(engine.statistics().spilled_bytes > 0);
}

/// Seeded words of 0 to 40 bytes, zero and high bytes among them, with some far more frequent than others.
inline std::vector<std::string> random_words(int count, int distinct, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::string> vocabulary(distinct);
  for (std::string& word : vocabulary) {
    word.resize(random() % 8 == 0 ? random() % 41 : random() % 10);
    for (char& byte : word) byte = "abcde\0\xff"[random() % 7];
  }
  std::vector<std::string> words(count);
  for (std::string& word : words) word = vocabulary[random() % (1 + random() % distinct)];
  return words;
}

inline Dataset<Text> texts(const Engine& engine, const std::vector<std::string>& strings) {
  return engine.from(std::vector<Text>(strings.begin(), strings.end()));
}

inline std::string string_of(Text text) { return std::string(std::string_view(text)); }

template <class T>
std::vector<T> vector_of(Row<T> row) {
  return {row.begin(), row.end()};
}

}  // namespace yoke::test
