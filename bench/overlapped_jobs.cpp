// Jobs whose input is a disk of a set speed: reading a piece sleeps, and mapping it hashes.

#include <fmt/core.h>

#include <condition_variable>
#include <thread>

#include "bench/scheduling.hpp"
#include "yoke/stopwatch.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {
namespace {

struct Load {
  std::int64_t pieces;
  double read_seconds;
  std::int64_t hashes;

  void read() const { std::this_thread::sleep_for(std::chrono::duration<double>(read_seconds)); }
  [[gnu::noinline]] std::uint64_t compute(std::uint64_t piece) const {
    for (std::int64_t i = 0; i < hashes; ++i) piece = random_bits(piece, i);
    return piece;
  }
};

class Disk final : public Stream {
 public:
  explicit Disk(const Load& load) : load_(load) {}

  Parse next() override {
    if (read_ == load_.pieces) return {};
    load_.read();
    const auto number = std::make_shared<std::int64_t>(read_++);
    const Piece piece{{{number, reinterpret_cast<const std::byte*>(number.get())}, 1}, read_, load_.pieces};
    return [=] { return [=] { return Piece(piece); }; };
  }

 private:
  Load load_;
  std::int64_t read_ = 0;
};

std::uint64_t run_on(const Engine& engine, const Load& load) {
  return engine.stream<std::int64_t>([=] { return std::make_unique<Disk>(load); })
      .map([&](HostContext auto ctx, std::int64_t piece) { ctx.emit(load.compute(piece)); })
      .reduce(sum<std::uint64_t>);
}

/// The baseline, on plain threads. Each job reads as far ahead as it would in Yoke. The cores take a piece from each
/// job in turn, and pass over one that has none ready.
std::uint64_t round_robin(const std::array<Load, 2>& loads, int threads) {
  std::mutex mutex;
  std::condition_variable changed;
  std::array<std::int64_t, 2> read{};
  std::array<std::int64_t, 2> taken{};
  std::size_t turn = 0;
  std::atomic<std::uint64_t> total = 0;
  auto reader = [&](std::size_t job) {
    for (std::int64_t piece = 0; piece < loads[job].pieces; ++piece) {
      loads[job].read();
      std::unique_lock lock(mutex);
      ++read[job];
      changed.notify_all();
      changed.wait(lock, [&] { return read[job] - taken[job] < 2 * threads + 2; });
    }
  };
  auto core = [&] {
    auto has_ended = [&] { return taken[0] == loads[0].pieces && taken[1] == loads[1].pieces; };
    for (std::unique_lock lock(mutex);; lock.lock()) {
      changed.wait(lock, [&] { return read != taken || has_ended(); });
      if (has_ended()) return;
      const std::size_t job = read[turn] > taken[turn] ? turn : 1 - turn;
      const std::int64_t piece = taken[job]++;
      turn = 1 - job;
      lock.unlock();
      changed.notify_all();
      total += loads[job].compute(piece);
    }
  };
  std::vector<std::jthread> all;
  for (const std::size_t job : {0, 1}) all.emplace_back(reader, job);
  for (int thread = 0; thread < threads; ++thread) all.emplace_back(core);
  all.clear();
  return total;
}

struct Measured {
  double seconds;
  std::uint64_t answer;
};

Measured median_of(int runs, const std::function<std::uint64_t()>& work) {
  std::vector<Measured> all;
  for (int run = 0; run < runs; ++run) {
    const Stopwatch watch;
    const std::uint64_t answer = work();
    all.push_back({watch.seconds(), answer});
  }
  std::ranges::sort(all, {}, &Measured::seconds);
  return all[runs / 2];
}

}  // namespace

std::string overlapped_jobs(int threads, int runs) {
  const Engine engine({.device = "host", .threads = threads});
  threads = engine.threads();
  auto alone = [&](const Load& load) { return median_of(runs, [&] { return run_on(engine, load); }); };
  std::string text = fmt::format("Throttled reading; {} threads, median of {} runs, answers equal\n", threads, runs);
  auto add = [&](std::string_view label, const Measured& run, const std::string& remark = {}) {
    text += fmt::format("  {:<40}{:>7.3f} s  {}\n", label, run.seconds, remark);
  };

  constexpr std::int64_t pieces = 200;
  const std::int64_t hashes = 1'000'000L * threads;
  const Measured computing = alone({pieces, 0, hashes});
  const double pause = computing.seconds / pieces;
  const Measured reading = alone({pieces, pause, 0});
  const Measured both = alone({pieces, pause, hashes});
  add("one job: computing alone", computing);
  add("  reading alone", reading);
  add("  both", both, fmt::format("{:.2f}x the longer", both.seconds / std::max(computing.seconds, reading.seconds)));

  const std::array loads{Load{pieces, pause, hashes / 10}, Load{pieces / 4, pause / 10, hashes * 36 / 10}};
  const Measured in_sequence = median_of(runs, [&] { return run_on(engine, loads[0]) + run_on(engine, loads[1]); });
  const Measured in_turn = median_of(runs, [&] { return round_robin(loads, threads); });
  const Measured together = median_of(runs, [&] {
    auto io_bound = engine.submit([&] { return run_on(engine, loads[0]); });
    auto compute_bound = engine.submit([&] { return run_on(engine, loads[1]); });
    return io_bound.get() + compute_bound.get();
  });
  if (both.answer != computing.answer || in_turn.answer != together.answer || in_sequence.answer != together.answer) {
    throw Error("the schedules gave different answers");
  }
  add("an I/O-bound and a compute-bound job", in_sequence, "one after the other");
  add("  round-robin by piece (not Yoke)", in_turn);
  add("  submitted together", together,
      fmt::format("{:.1f}% less than round-robin", 100 * (1 - together.seconds / in_turn.seconds)));
  return text;
}

}  // namespace yoke::bench
