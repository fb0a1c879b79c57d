#include "support/process.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include "support/files.hpp"

#ifndef YOKE_COMMAND
#define YOKE_COMMAND "/not-built/yoke"
#endif

namespace yoke::test {

Outcome shell(const std::string& folder, const std::string& line) {
  const TempDir streams;
  const std::string commands = std::filesystem::path(YOKE_COMMAND).parent_path();
  const std::string script = streams.write("script", fmt::format("cd '{}' || exit 125\n{}\n", folder, line));
  const int status = std::system(
      fmt::format("PATH='{0}':\"$PATH\" sh '{1}' </dev/null >'{1}.out' 2>'{1}.err'", commands, script).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(script + ".out"), read_file(script + ".err")};
}

}  // namespace yoke::test
