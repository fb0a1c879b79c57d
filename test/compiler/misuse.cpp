// Functors that must not compile. Each is chosen with -DMISUSE_name, and CMakeLists.txt lists the words it must give.

#include <algorithm>
#include <cmath>

#include "yoke/yoke.hpp"

struct Stats {
  int count;
  double total;
};

void misuse(const yoke::Dataset<float>& numbers) {
  numbers.transform([]([[maybe_unused]] auto ctx, auto x) {
#if defined(MISUSE_std_math)
    return std::sqrt(x);
#elif defined(MISUSE_std_max)
    return std::max(x, 0.0F);
#elif defined(MISUSE_plain_variable)
    const double y = x;
    return y;
#elif defined(MISUSE_plain_table)
    static constexpr int table[] = {1, 2};
    return table[yoke::cast<int>(x)];
#elif defined(MISUSE_plain_struct)
    return Stats{1, x};
#elif defined(MISUSE_static_cast)
    return static_cast<int>(x);
#elif defined(MISUSE_narrowing)
    auto total = ctx.var(0);
    total += x;
    return total;
#else
    return x;
#endif
  });
}
