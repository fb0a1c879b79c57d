#pragma once

#include <fmt/core.h>

#include <set>

#include "compiler/compile.hpp"
#include "compiler/writer.hpp"

namespace yoke {

/// Puts one program's source together, and notes what its functions need.
class KernelSource {
 public:
  /// Arrays live on the stack of a CPU driver's threads.
  static constexpr std::int64_t most_private_bytes = 1 << 20;

  KernelSource(const ir::Program& program, bool has_double);

  /// If so, no function may have lanes.
  bool emulates_double() const { return emulates_double_; }

  void define(std::string_view name, const auto& value) { definitions_ += fmt::format("#define {} {}\n", name, value); }
  void include(std::string_view macros) { definitions_ += macros; }
  /// `void head { ... }`. Throws TraceError if its arrays are too large.
  void add(std::string_view head, ir::Function function, const std::vector<Buffer>& buffers, ir::Style style = {});
  /// For a frame that uses it, whether or not a function does.
  void pass(const Kernel::Argument& argument) { arguments_.insert(argument); }

  /// Ends the source with `frame`, and fills in all but the kernel's tuning and plan.
  Kernel finish(const std::vector<Buffer>& buffers, std::string_view frame) const;

 private:
  bool needs_double_;
  bool emulates_double_;
  bool has_lanes_ = false;
  std::int64_t private_bytes_ = 0;
  std::set<Kernel::Argument> arguments_;
  std::string definitions_;
  std::string functions_;
};

/// Unrolls and jams as `tuning` says. Returns the factor, which is 1 if no loop suits.
int jam(ir::Function& function, const KernelTuning& tuning, bool in_lanes);

}  // namespace yoke
