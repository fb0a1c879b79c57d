#pragma once

#include <stdexcept>

namespace yoke {

/// The base of every exception that Yoke throws. A message names the cause, the place and the mend.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A call that cannot be right for any data, such as k = 0 or an unknown device name.
struct UsageError : Error {
  using Error::Error;
};

/// Data that is missing, malformed, ambiguous or unfit for the job.
struct InputError : Error {
  using Error::Error;
};

/// A result that could not be written.
struct OutputError : Error {
  using Error::Error;
};

/// A functor that cannot become a kernel. It still runs on the host.
struct TraceError : Error {
  using Error::Error;
};

/// An OpenCL device that is absent or has failed.
struct DeviceError : Error {
  using Error::Error;
};

/// Thrown from a job that was stopped by Future::cancel.
struct Cancelled : Error {
  using Error::Error;
};

}  // namespace yoke
