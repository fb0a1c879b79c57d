#pragma once

#include <string>

namespace yoke::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs a line of sh in `folder`. In it, `yoke` is the command under test.
Outcome shell(const std::string& folder, const std::string& line);

}  // namespace yoke::test
