#pragma once

// What the runtime asks of the host and of an OpenCL device.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "device/split.hpp"
#include "yoke/devices.hpp"

namespace yoke {

DeviceInfo host_info(int threads);

/// Runs the stage's native code on the split's blocks, in parallel in the caller's arena. If several records throw,
/// the exception is that of the first. Returns the seconds that its threads took together, or nothing if it was
/// recalled.
std::optional<double> map_on_host(const Stage& stage, Split& split);

/// One stage on one device. Its calls block, may overlap, and throw DeviceError.
class Mapper {
 public:
  struct Outcome {
    /// A record was in error. The split's output is void, and only the host can say why.
    bool faulted = false;
    double transfer_seconds = 0;
    /// It was given up. Its output is void, and the device will not touch its memory again.
    bool recalled = false;
    /// The part of `transfer_seconds` that went on inputs which were not yet on the device.
    double upload_seconds = 0;
  };

  virtual ~Mapper() = default;
  virtual Outcome map(Split& split) = 0;
};

/// A kernel that is built for one device. It must not outlive that device.
class BuiltKernel {
 public:
  virtual ~BuiltKernel() = default;
  virtual const std::string& source() const = 0;
  /// With every choice settled.
  virtual KernelTuning tuning() const = 0;
  /// The tunings one step from this one that give another kernel with the same bits, and that the engine's options
  /// leave open.
  virtual std::vector<KernelTuning> neighbours() const = 0;
  /// `stage` and `shared` must outlive the mapper.
  virtual std::unique_ptr<Mapper> bind(const Stage& stage, const ir::SharedBuffers& shared) const = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;
  /// The most splits that it may be given at once.
  virtual int slots() const = 0;
  /// How many blocks keep it busy.
  virtual int width() const = 0;
  /// Whether it maps the split without uploading its inputs.
  virtual bool holds(const Stage& stage, const Split& split) = 0;
  /// Blocks. The engine's options overrule `tuning`. With `cached_only`, gives null rather than compile. Throws
  /// DeviceError or TraceError.
  virtual std::shared_ptr<const BuiltKernel> build(const ir::Program& program, const KernelTuning& tuning,
                                                   bool cached_only) = 0;
  /// As an earlier run measured them. Failing that it measures them now, or if `may_measure` is false, guesses.
  virtual Ceilings ceilings(bool may_measure) = 0;
};

/// Loads the OpenCL drivers. `options.threads` and `options.cache_dir` must be settled.
std::vector<std::unique_ptr<Device>> opencl_devices(const EngineOptions& options);

}  // namespace yoke
