#pragma once

// Stands between libyoke and the OpenCL driver, to count its calls and make them fail.

#include <cstdint>
#include <set>
#include <string>

namespace yoke::test::driver {

enum class Fault : std::uint8_t {
  Once,   // one call fails
  Lost,   // one call and all after it fail
  Event,  // one command is accepted, does not run, and ends with a negative status
};

/// While it lives, the `nth` call of `function` fails, counted from 1.
class Injection {
 public:
  Injection(Fault fault, int nth, std::string function);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection();

  /// The first function that failed; empty if there were fewer calls.
  std::string struck() const;
  /// The functions called so far that such a fault can strike.
  std::set<std::string> targets() const;
};

/// While it lives, no kernel that is launched starts.
class Hang {
 public:
  Hang();
  Hang(const Hang&) = delete;
  Hang& operator=(const Hang&) = delete;
  ~Hang();

  int kernels() const;
};

struct Counts {
  /// Creates and retains, less releases.
  std::int64_t handles = 0;
  std::int64_t buffers_created = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  std::int64_t launches = 0;
  /// Of the last launch.
  std::int64_t groups = 0;
  std::int64_t group_size = 0;
  /// Since `reset_peaks`. The first is of buffers in the device's own memory.
  std::int64_t peak_bytes = 0;
  std::int64_t largest_buffer = 0;
};

Counts counts();
void reset_peaks();

}  // namespace yoke::test::driver
