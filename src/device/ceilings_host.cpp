// The host's ceilings: the loops of kernels/ceilings.cl, in the widest instruction set that it has.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/ceilings_host.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <numeric>

#include "base/arithmetic.hpp"
#include "device/ceilings.hpp"
#include "device/device.hpp"

HWY_BEFORE_NAMESPACE();
namespace yoke::detail {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Keeps the compiler from dropping what `vector` came from.
template <class D>
void keep(D d, hn::Vec<D> vector) {
  [[maybe_unused]] const volatile auto kept = hn::GetLane(hn::SumOfLanes(d, vector));
}

/// Returns the number of operations.
template <class T>
double multiply_add(int steps) {
  const hn::ScalableTag<T> d;
  const volatile T unforeseen = 0.5;
  const auto factor = hn::Set(d, unforeseen);
  const auto term = hn::Set(d, unforeseen);
  hn::Vec<decltype(d)> x[peak_chains];
#pragma GCC unroll 16
  for (int i = 0; i < peak_chains; ++i) x[i] = hn::Iota(d, i);
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 16
    for (auto& chain : x) chain = hn::MulAdd(chain, factor, term);
  }
#pragma GCC unroll 16
  for (const auto& chain : x) keep(d, chain);
  return 2.0 * peak_chains * hn::Lanes(d) * steps;
}
double multiply_add_floats(int steps) { return multiply_add<float>(steps); }
double multiply_add_doubles(int steps) { return multiply_add<double>(steps); }

/// `words` is aligned, and `size` a multiple of four vectors. Returns the number of bytes.
double read_words(const std::uint32_t* words, std::size_t size, int passes) {
  const hn::ScalableTag<std::uint32_t> d;
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (int pass = 0; pass < passes; ++pass) {
    const std::uint32_t* volatile unforeseen = words;
    for (const std::uint32_t *at = unforeseen, *end = at + size; at < end; at += 4 * lanes) {
      even = hn::Add(even, hn::Add(hn::Load(d, at), hn::Load(d, at + lanes)));
      odd = hn::Add(odd, hn::Add(hn::Load(d, at + 2 * lanes), hn::Load(d, at + 3 * lanes)));
    }
  }
  keep(d, hn::Add(even, odd));
  return static_cast<double>(size * sizeof *words) * passes;
}

}  // namespace HWY_NAMESPACE
}  // namespace yoke::detail
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

HWY_EXPORT(multiply_add_floats);
HWY_EXPORT(multiply_add_doubles);
HWY_EXPORT(read_words);

namespace {

Ceilings measure_host(int threads) {
  tbb::task_arena arena(threads);
  auto on_each_thread = [&](const auto& body) {
    arena.execute([&] { tbb::parallel_for(0, threads, body, tbb::static_partitioner()); });
  };
  auto rate = [&](const auto& run) {
    return peak_rate([&](int repeats) {
      std::vector<double> done(threads);
      on_each_thread([&](int thread) { done[thread] = run(thread, repeats); });
      return std::reduce(done.begin(), done.end());
    });
  };

  constexpr std::size_t cached = cached_bytes_per_core / sizeof(std::uint32_t);
  const std::size_t share =
      round_up(uncached_bytes(sysconf(_SC_LEVEL3_CACHE_SIZE), threads) / threads, cached_bytes_per_core) /
      sizeof(std::uint32_t);
  std::vector<hwy::AlignedFreeUniquePtr<std::uint32_t[]>> words(threads);
  on_each_thread([&](int thread) {
    words[thread] = hwy::AllocateAligned<std::uint32_t>(share);
    if (!words[thread]) throw std::bad_alloc();
    std::fill_n(words[thread].get(), share, 1);
  });
  auto read = [&](std::size_t size) {
    return rate(
        [&](int thread, int passes) { return HWY_DYNAMIC_DISPATCH(read_words)(words[thread].get(), size, passes); });
  };
  return {.operations = rate([](int, int steps) { return HWY_DYNAMIC_DISPATCH(multiply_add_floats)(steps); }),
          .double_operations = rate([](int, int steps) { return HWY_DYNAMIC_DISPATCH(multiply_add_doubles)(steps); }),
          .memory_bytes = read(share),
          .cache_bytes = read(cached),
          .measured = true};
}

}  // namespace
}  // namespace yoke::detail

yoke::Ceilings yoke::host_ceilings(const EngineOptions& options) {
  const DiskCache cache(options.cache_dir, "ceilings");
  const std::string key = ceilings_key(host_info(options.threads), options.threads);
  if (const auto stored = load_ceilings(cache, key)) return *stored;
  const Ceilings measured = detail::measure_host(options.threads);
  store_ceilings(cache, key, measured);
  return measured;
}
#endif
