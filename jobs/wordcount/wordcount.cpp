#include "yoke/jobs/wordcount.hpp"

#include "yoke/yoke.hpp"

namespace yoke {

Dataset<WordCount> wordcount(const Dataset<Text>& text, std::int64_t top) {
  auto split = [](auto ctx, auto passage) { yoke::for_each_word(ctx, passage, [&](auto word) { ctx.emit(word, 1); }); };
  return text.map(split).reduce_by_key<Text>(yoke::sum<std::int64_t>).top(top, [](const WordCount& word) {
    return std::pair(yoke::descending(word.value), word.key);
  });
}

}  // namespace yoke
