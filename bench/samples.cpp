#include "bench/samples.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <numbers>

#include "yoke/math.hpp"
#include "yoke/write.hpp"

namespace yoke::bench {

Matrix<float> Blobs::rows(std::int64_t first, std::int64_t count) const {
  auto points = Matrix<float>::uninitialised(count, columns);
  tbb::parallel_for(first, first + count, [&](std::int64_t row) {
    const std::uint64_t stream = random_bits(seed, row);
    const std::uint64_t centre = random_bits(~seed, stream % clusters);
    for (int j = 0; j < columns; ++j) {
      const float radius = std::sqrt(-2 * std::log(random_uniform<float>(stream, 2 * j)));
      const float normal = radius * std::cos(2 * std::numbers::pi_v<float> * random_uniform<float>(stream, 2 * j + 1));
      points[row - first][j] = static_cast<float>(20 * random_uniform(centre, j) - 10 + spread * normal);
    }
  });
  return points;
}

Edge Rmat::edge(std::int64_t number) const {
  const int scale = std::max<int>(std::bit_width<std::uint64_t>(vertices - 1), 1);
  const std::uint64_t stream = random_bits(seed, number);
  std::uint64_t source = 0;
  std::uint64_t target = 0;
  for (int bit = 0; bit < scale; ++bit) {
    const auto quadrant = random_uniform<float>(stream, bit);
    source = 2 * source + int(quadrant >= 0.76F);
    target = 2 * target + (int(quadrant >= 0.57F) ^ int(quadrant >= 0.76F) ^ int(quadrant >= 0.95F));
  }
  auto shuffled = [scale](std::uint64_t id) {
    const std::uint64_t mask = (std::uint64_t{1} << scale) - 1;
    for (int round = 0; round < 3; ++round) id = ((id ^ (id >> (scale / 2 + 1))) * 0x9e3779b97f4a7c15 + 1) & mask;
    return static_cast<std::int64_t>(id);
  };
  return {shuffled(source), shuffled(target)};
}

void Prose::append_line(std::int64_t number, std::string& text) const {
  for (int i = 0; i < 12; ++i) {
    const auto rank = static_cast<std::int64_t>(std::pow(distinct + 1, random_uniform(seed, 12 * number + i)));
    std::uint64_t letters = random_bits(~seed, rank);
    if (i > 0) text += ' ';
    for (auto left = 3 + (letters >> 61); left > 0; --left, letters /= 26)
      text += static_cast<char>('a' + letters % 26);
  }
}

int Documents::document(std::int64_t number, const std::function<void(int, int)>& add) const {
  const std::uint64_t stream = random_bits(seed, number);
  const std::uint64_t label = stream % classes;
  const std::uint64_t band = features / non_zeros;
  for (int i = 0; i < non_zeros; ++i) {
    const std::uint64_t bits = random_bits(stream, i);
    const std::uint64_t place = bits >> 59 == 0 ? random_bits(label, bits % 64) : bits;
    add(static_cast<int>(1 + i * band + place % band), 1 + std::countr_zero(bits >> 40 | 256));
  }
  return static_cast<int>(label);
}

void Documents::append_line(std::int64_t number, std::string& text) const {
  std::string counts;
  const int label = document(number, [&](int index, int count) { append(counts, ' ', index, ':', count); });
  append(text, label, counts);
}

}  // namespace yoke::bench
