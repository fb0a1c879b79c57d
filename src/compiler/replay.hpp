#pragma once

// One run of a functor on traced values. The calls of yoke/ir/record.hpp arrive here.

#include <functional>
#include <string>
#include <vector>

#include "compiler/program.hpp"

namespace yoke::ir {

/// The read-only memory that a functor reaches, gathered over all its replays.
struct SharedBuffers {
  struct Entry {
    std::span<const std::byte> bytes;
    std::int64_t row_bytes;
    std::int64_t rows;
    std::vector<std::byte> copy = {};  // holds `bytes` where the functor's own memory is short-lived
    bool copied = false;
  };
  int first_buffer = 0;
  std::vector<Entry> entries;
};

/// Registers are numbered in the order in which a replay makes them.
class Replay {
 public:
  explicit Replay(SharedBuffers& shared) : shared_(shared) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  virtual ~Replay() = default;

  /// Throws TraceError if the functor throws or is refused.
  void run(const std::function<void()>& functor);

  static Replay& current();

  Handle add(const Register& reg);
  Reg checked(Handle handle);
  SharedBuffers& shared() { return shared_; }
  const std::vector<Register>& registers() const { return registers_; }

  /// A muted replay records nothing and only lets the functor finish. Unwinding instead would end the program in a
  /// noexcept functor.
  bool muted() const { return muted_; }
  /// A way to go at a branch while muted: random, so that any `while` ends.
  bool any_way();

  virtual void record(const Statement& statement) = 0;
  virtual bool fork(Reg condition) = 0;
  virtual void open_loop(const Statement& loop) = 0;
  virtual bool loop_continues() = 0;
  virtual void next_iteration() = 0;
  virtual void close_loop() = 0;
  virtual Arm open_region(const Statement& region) = 0;
  virtual void close_region() = 0;

 protected:
  void mute() { muted_ = true; }
  void refuse(std::string reason);

 private:
  SharedBuffers& shared_;
  std::vector<Register> registers_;
  std::uint32_t id_ = 0;
  std::uint64_t muted_branches_ = 0;
  bool muted_ = false;
  std::string refusal_;
};

}  // namespace yoke::ir
