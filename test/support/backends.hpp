#pragma once

// The back ends that every job is tested on, and proof that a job really ran on the one that was asked for.

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "yoke/engine.hpp"

namespace yoke::test {

struct Backend {
  std::string name;
  EngineOptions options;

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }
};

/// The kind of OpenCL device that runs both shapes: $YOKE_TEST_DEVICE, or "cpu".
std::string device_kind();

Backend host();
/// Records in vector lanes. Zeros leave the tuning to Yoke.
Backend cpu_shape(int lanes = 0, int packets = 0, int jam = 0);
/// As for a discrete GPU: a record per work-item, and copied buffers.
Backend gpu_shape();

/// Both kernel shapes. Making an engine of one throws where there is no device, so that a test fails and never skips.
std::vector<Backend> kernel_backends();
/// The host, then both kernel shapes: `const Backend backend = GENERATE(from_range(backends()));`.
std::vector<Backend> backends();

/// The records that devices of one kind, such as "host" or "cpu", have mapped.
std::int64_t records_on(const Engine& engine, const std::string& kind);
/// All of the engine's notices, a line each.
std::string notices(const Engine& engine);

/// Requires that the engine has no notices, and that the back end mapped some records and nothing else mapped any.
/// The runtime reruns a kernel that it catches misbehaving on the host, so a right answer alone proves nothing.
void require_ran_on(const Backend& backend, const Engine& engine);

}  // namespace yoke::test
