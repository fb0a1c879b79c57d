#include "compiler/replay.hpp"

#include <atomic>
#include <utility>

#include "yoke/error.hpp"
#include "yoke/math.hpp"

namespace yoke::ir {
namespace {

thread_local Replay* running = nullptr;

constexpr const char* escaped =
    "a traced value was kept after its functor returned: keep values inside the functor, and pass results out with "
    "ctx.emit or a yoke::State";

Statement make_statement(Replay& replay, Op op, std::initializer_list<Handle> operands,
                         const Attributes& attributes = {}) {
  Statement statement{.op = op, .immediate = attributes.immediate, .offset = attributes.offset};
  if (attributes.name != nullptr) statement.name = attributes.name;
  for (const Handle& operand : operands) statement.operands.push_back(replay.checked(operand));
  return statement;
}

template <class Matches>
int find_or_add(const Matches& matches, SharedBuffers::Entry entry) {
  SharedBuffers& shared = Replay::current().shared();
  auto found = std::ranges::find_if(shared.entries, [&](const SharedBuffers::Entry& known) {
    return known.copied == entry.copied && known.row_bytes == entry.row_bytes && known.rows == entry.rows &&
           matches(known.bytes);
  });
  if (found == shared.entries.end()) {
    if (entry.copied) {
      entry.copy.assign(entry.bytes.begin(), entry.bytes.end());
      entry.bytes = entry.copy;
    }
    found = shared.entries.insert(found, std::move(entry));
  }
  return shared.first_buffer + static_cast<int>(found - shared.entries.begin());
}

}  // namespace

void Replay::run(const std::function<void()>& functor) {
  static std::atomic<std::uint32_t> replays = 0;
  id_ = ++replays;
  Replay* outer = std::exchange(running, this);
  constexpr const char* mend = "; a kernel cannot throw, so emit a count of bad records or take yoke::HostContext";
  try {
    functor();
  } catch (const Error& error) {
    refuse(error.what());
  } catch (const std::exception& error) {
    refuse(std::string("a path through the functor throws \"") + error.what() + '"' + mend);
  } catch (...) {
    refuse(std::string("a path through the functor throws") + mend);
  }
  running = outer;
  if (!refusal_.empty()) throw TraceError(refusal_);
}

Replay& Replay::current() {
  if (running == nullptr) throw TraceError(escaped);
  return *running;
}

Handle Replay::add(const Register& reg) {
  registers_.push_back(reg);
  return {static_cast<Reg>(registers_.size()) - 1, id_};
}

Reg Replay::checked(Handle handle) {
  if (handle.replay != id_) refuse(escaped);
  return handle.reg;
}

bool Replay::any_way() { return (random_bits(0, ++muted_branches_) & 1U) != 0; }

void Replay::refuse(std::string reason) {
  if (!muted_) refusal_ = std::move(reason);
  mute();
}

Handle define(Op op, Type type, std::initializer_list<Handle> operands, const Attributes& attributes) {
  Replay& replay = Replay::current();
  Statement statement = make_statement(replay, op, operands, attributes);
  if (replay.muted()) return {};
  const Handle result = replay.add({type, op == Op::Array ? static_cast<int>(attributes.immediate) : -1});
  statement.result = result.reg;
  statement.declares = true;
  replay.record(statement);
  return result;
}

void assign(Op op, Handle target, std::initializer_list<Handle> operands) {
  Replay& replay = Replay::current();
  Statement statement = make_statement(replay, op, operands);
  statement.result = replay.checked(target);
  if (!replay.muted()) replay.record(statement);
}

void effect(Op op, std::initializer_list<Handle> operands, const Attributes& attributes) {
  Replay& replay = Replay::current();
  const Statement statement = make_statement(replay, op, operands, attributes);
  if (!replay.muted()) replay.record(statement);
}

bool fork(Handle condition) {
  Replay& replay = Replay::current();
  const Reg reg = replay.checked(condition);
  return replay.muted() ? replay.any_way() : replay.fork(reg);
}

Handle open_loop(Type type, std::initializer_list<Handle> bounds) {
  Replay& replay = Replay::current();
  Statement loop = make_statement(replay, Op::Loop, bounds);
  if (replay.muted()) return {};
  const Handle index = replay.add({type});
  loop.result = index.reg;
  loop.declares = true;
  replay.open_loop(loop);
  return index;
}

bool loop_continues() {
  Replay& replay = Replay::current();
  return !replay.muted() && replay.loop_continues();
}

void next_iteration() {
  if (Replay& replay = Replay::current(); !replay.muted()) replay.next_iteration();
}

void close_loop() noexcept {
  if (running != nullptr && !running->muted()) running->close_loop();
}

Arm open_region(Op op, std::initializer_list<Handle> operands) {
  Replay& replay = Replay::current();
  const Statement region = make_statement(replay, op, operands);
  return replay.muted() ? Arm::Neither : replay.open_region(region);
}

void close_region() {
  if (Replay& replay = Replay::current(); !replay.muted()) replay.close_region();
}

int share(std::span<const std::byte> bytes, std::int64_t row_bytes, std::int64_t rows) {
  return find_or_add([&](auto known) { return known.data() == bytes.data(); }, {bytes, row_bytes, rows});
}

int share_copy(std::span<const std::byte> bytes, std::int64_t row_bytes) {
  return find_or_add([&](auto known) { return std::ranges::equal(known, bytes); },
                     {.bytes = bytes, .row_bytes = row_bytes, .rows = std::ssize(bytes) / row_bytes, .copied = true});
}

}  // namespace yoke::ir
