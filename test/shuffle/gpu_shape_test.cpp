// What the GPU shape does with emitted rows on the device, against the host.

#include <map>

#include "shuffle/setups.hpp"

namespace yoke::test {
namespace {

struct Label {
  Text name;
  std::int16_t rank;
  Row<Text> parts;
};

/// Groups of both extreme sizes, and too little memory for a split.
Backend any_device() {
  Backend backend = gpu_shape();
  const auto [group, memory] = GENERATE(std::pair(1, 0), std::pair(256, 0), std::pair(256, 400'000));
  backend.name += ", group " + std::to_string(group) + ", device memory " + std::to_string(memory);
  backend.options.kernel.group = group;
  backend.options.device_memory = memory;
  backend.options.split_records = 1 << 30;
  return backend;
}

/// Rows of 0 to 5 words, and rarely of 100.
class Sentences {
 public:
  Sentences(int count, int distinct, unsigned seed)
      : strings_(random_words(count + 100, distinct, seed)), words_(strings_.begin(), strings_.end()) {
    std::mt19937 random(seed);
    for (int i = 0; i < count; ++i) rows_.emplace_back(&words_[i], random() % 200 == 0 ? 100 : random() % 6);
  }

  Dataset<Row<Text>> on(const Engine& engine) const { return engine.from(rows_); }

 private:
  std::vector<std::string> strings_;
  std::vector<Text> words_;
  std::vector<Row<Text>> rows_;
};

std::string spelt(const Label& label) {
  std::string text = string_of(label.name) + '/' + std::to_string(label.rank);
  for (const Text part : label.parts) text += '/' + string_of(part);
  return text;
}

auto label_of(const auto& sentence, const auto& i) {
  return yoke::make<Label>(sentence[i], yoke::cast<std::int16_t>(i % 2), sentence.slice(0, i % 3));
}

/// Each job spells its result out, a string for each record.
using Job = std::vector<std::string> (*)(const Dataset<Row<Text>>&);

std::vector<std::string> sum_by_word(const Dataset<Row<Text>>& sentences) {
  std::vector<std::string> lines;
  auto scatter = [](auto ctx, auto sentence) {
    for (auto word : sentence) ctx.emit(word, ctx.index());
  };
  sentences.map(scatter).reduce_by_key<Text>(sum<std::int64_t>).for_each([&](const auto& pair) {
    lines.push_back(string_of(pair.key) + '=' + std::to_string(pair.value));
  });
  return lines;
}

/// Its combiner keeps the last value, so it shows any change in the order of a key's rows.
std::vector<std::string> last_by_label(const Dataset<Row<Text>>& sentences) {
  std::vector<std::string> lines;
  auto scatter = [](auto ctx, auto sentence) {
    for (auto i : ctx.range(sentence.size())) ctx.emit(label_of(sentence, i), 100 * ctx.index() + i);
  };
  const auto last = combiner(std::int64_t{-1}, [](auto a, auto b) { return yoke::select(b < 0, a, b); });
  sentences.map(scatter).reduce_by_key<Label>(last).for_each(
      [&](const auto& pair) { lines.push_back(spelt(pair.key) + '=' + std::to_string(pair.value)); });
  return lines;
}

std::vector<std::string> group_labels(const Dataset<Row<Text>>& sentences) {
  std::vector<std::string> lines;
  auto scatter = [](auto ctx, auto sentence) {
    for (auto i : ctx.range(sentence.size())) ctx.emit(yoke::hash(sentence[i]) % 300U, label_of(sentence, i));
  };
  sentences.map(scatter).group_to_index<Label>(300).for_each([&](Row<Label> group) {
    std::string& line = lines.emplace_back();
    for (const Label& label : group) line += spelt(label) + ',';
  });
  return lines;
}

/// Its rows have 3 bytes.
std::vector<std::string> list_ends(const Dataset<Row<Text>>& sentences) {
  std::vector<std::string> lines;
  auto ends = [](auto ctx, auto sentence) {
    for (auto word : sentence) {
      if (word.size() > 2) ctx.emit(std::array{word[0], word[1], word[word.size() - 1]});
    }
  };
  sentences.map(ends).to_dataset<std::array<char, 3>>().for_each(
      [&](const auto& row) { lines.emplace_back(row.begin(), row.end()); });
  return lines;
}

void require_as_on_host(const Engine& engine, Job job, const Sentences& sentences) {
  REQUIRE((job(sentences.on(engine)) == job(sentences.on(Engine(host().options)))));
}

TEST_CASE("rows with text and rows within rows leave the device as the host makes them", "[gpu-shape]") {
  const Backend backend = any_device();
  const Job job = GENERATE(as<Job>{}, sum_by_word, last_by_label, group_labels, list_ends);
  const Engine engine(backend.options);
  for (unsigned seed = 1; seed <= 6; ++seed) {
    CAPTURE(backend, seed);
    std::mt19937 random(seed);
    const int count = 1 + static_cast<int>(random() % 9000);
    require_as_on_host(engine, job, Sentences(count, std::array{2, 90, 20'000}[seed % 3], seed));
  }
  require_ran_on(backend, engine);
}

TEST_CASE("rows are merged, sorted and gathered without a race", "[gpu-shape][oclgrind]") {
  Backend backend = gpu_shape();
  backend.options.kernel.group = 8;
  const Engine engine(backend.options);
  require_as_on_host(engine, GENERATE(as<Job>{}, last_by_label, group_labels, list_ends), Sentences(100, 5, 1));
  require_ran_on(backend, engine);
}

TEST_CASE("records that emit nothing give no rows", "[gpu-shape]") {
  const Backend backend = gpu_shape();
  const Engine engine(backend.options);
  const auto sentences = engine.from(std::vector<Row<Text>>(1000));
  CHECK(sum_by_word(sentences).empty());
  CHECK(group_labels(sentences) == std::vector<std::string>(300));
  CHECK(list_ends(sentences).empty());
  require_ran_on(backend, engine);
}

TEST_CASE("float sums by key have the same bits for any group, split and device memory", "[gpu-shape]") {
  // Enough records for runs of several, and a last block that is not full. A third of them have one key.
  auto sums_on = [](const Backend& backend) {
    auto scatter = [](auto ctx, auto x) {
      ctx.emit(yoke::select(x % 3 == 0, 0U, yoke::random_bits(x, 1) % 700), 1.0 / yoke::cast<double>(1 + x));
    };
    const Engine engine(backend.options);
    std::map<std::uint64_t, double> sums;
    engine.range(600'011).map(scatter).reduce_by_key<std::uint64_t>(sum<double>).for_each([&](const auto& pair) {
      sums.emplace(pair.key, pair.value);
    });
    require_ran_on(backend, engine);
    return sums;
  };
  const auto expected = sums_on(gpu_shape());
  const auto native = sums_on(host());
  REQUIRE(expected.size() == native.size());
  CHECK(expected != native);  // so the order of a sum does show
  for (const auto& [key, total] : native) REQUIRE(std::abs(expected.at(key) / total - 1) < 1e-12);

  Backend backend = gpu_shape();
  backend.options.kernel.group = 1;
  backend.options.split_records = 3 * 4096;
  backend.options.copy_buffers = false;
  CHECK((sums_on(backend) == expected));
  backend.options.kernel.group = 256;
  backend.options.split_records = 1 << 30;
  backend.options.device_memory = 2'000'000;
  CHECK((sums_on(backend) == expected));
}

}  // namespace
}  // namespace yoke::test
