#include "compiler/neighbours.hpp"

#include <array>

#include "yoke/error.hpp"

namespace yoke {
namespace {

using namespace ir;

/// A driver's scalar and vector versions of any other function may differ in the last bit.
bool calls_only_exact_functions(const Program& program) {
  constexpr std::array<std::string_view, 10> exact{"ceil", "copysign", "fabs",  "floor", "fma",
                                                   "fmod", "popcount", "round", "sqrt",  "trunc"};
  return !contains(program.map.body,
                   [&](const Statement& s) { return s.op == Op::Call && std::ranges::count(exact, s.name) == 0; });
}

/// The greatest of `steps` below `value`, and the least above it.
std::vector<int> beside(int value, const std::vector<int>& steps) {
  std::vector<int> found;
  if (const auto at = std::ranges::lower_bound(steps, value); at != steps.begin()) found.push_back(at[-1]);
  if (const auto above = std::ranges::upper_bound(steps, value); above != steps.end()) found.push_back(*above);
  return found;
}

}  // namespace

std::vector<KernelTuning> neighbours_of(const Program& program, const Kernel& kernel, const KernelTuning& fixed,
                                        int vector_width) {
  std::vector<KernelTuning> found;
  auto step = [&](int KernelTuning::*choice, const std::vector<int>& steps) {
    if (fixed.*choice != 0) return;
    for (const int value : beside(kernel.tuning.*choice, steps)) {
      KernelTuning tuning = kernel.tuning;
      tuning.*choice = value;
      if (fixed.packets != 0) tuning.packets = fixed.packets;
      if (fixed.jam != 0) tuning.jam = fixed.jam;
      try {
        const KernelTuning settled = write_kernel(program, tuning, vector_width, !kernel.emulates_double).tuning;
        if (settled.*choice == value) found.push_back(settled);
      } catch (const TraceError&) {
        continue;  // its arrays would not fit
      }
    }
  };
  step(&KernelTuning::jam, {1, 2, 4, 8});
  if (kernel.tuning.shape == KernelShape::Gpu) {
    if (kernel.gpu.rounds_by_group) return found;
    step(&KernelTuning::group, {32, 64, 128, 256});
    if (calls_only_exact_functions(program)) step(&KernelTuning::lanes, {1, 2, 4});
  } else if ((!has_floats(program.merge) || emits_once(program)) && calls_only_exact_functions(program)) {
    step(&KernelTuning::lanes, {1, 4, 8, 16});
    step(&KernelTuning::packets, {1, 2, 4});
  }
  return found;
}

}  // namespace yoke
