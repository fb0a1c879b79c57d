#include <iostream>
#include <yoke/yoke.hpp>

int main(int argc, char** argv) {
  const yoke::Engine engine;
  auto split = [](auto ctx, auto line) { yoke::for_each_word(ctx, line, [&](auto word) { ctx.emit(word, 1); }); };
  yoke::read_lines(engine, {argv + 1, argv + argc})
      .map(split)
      .reduce_by_key<yoke::Text>(yoke::sum<long>)
      .top(3, [](auto count) { return std::pair(-count.value, count.key); })
      .for_each([](auto count) { std::cout << std::string_view(count.key) << ' ' << count.value << '\n'; });
}
