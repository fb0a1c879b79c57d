#include <fmt/core.h>

#include <array>
#include <new>
#include <string_view>

#include "cli/commands.hpp"
#include "yoke/error.hpp"

namespace {

using namespace yoke::cli;

struct Command {
  std::string_view name;
  std::string_view summary;
  void (*run)(Arguments);
};

constexpr std::array commands{
    Command{"kmeans", "Cluster the rows of a table", kmeans_command},
    Command{"kmeans predict", "Assign rows to the clusters of a saved model", kmeans_predict_command},
    Command{"pagerank", "Rank the vertices of a graph", pagerank_command},
    Command{"bayes train", "Train a naive Bayes classifier", bayes_train_command},
    Command{"bayes predict", "Label rows or texts with a saved classifier", bayes_predict_command},
    Command{"wordcount", "Count the words of a text", wordcount_command},
    Command{"devices", "List what jobs can run on", devices_command},
    Command{"selftest", "Check that each device computes what the host does", selftest_command},
    Command{"prebuild", "Build the bundled jobs' kernels ahead of their first run", prebuild_command},
    Command{"replay", "Run a saved launch alone", replay_command},
    Command{"generate", "Write seeded sample data", generate_command},
    Command{"bench", "Time jobs on each device beside the CPU-only baseline", bench_command},
};

void print_usage(std::FILE* to) {
  fmt::print(to, "Usage: yoke COMMAND [OPTION...]\n\n");
  for (const Command& command : commands) fmt::print(to, "  {:<16}{}\n", command.name, command.summary);
  fmt::print(to, "\n`yoke COMMAND --help` lists a command's options; `yoke --version` gives the version.\n");
}

/// The command with the most matching words. Drops all but the last of them from `arguments`.
const Command* take_command(Arguments& arguments) {
  for (const std::size_t words : {2, 1}) {
    if (arguments.size() < words) continue;
    const std::string name = words == 1 ? arguments[0] : fmt::format("{} {}", arguments[0], arguments[1]);
    for (const Command& command : commands) {
      if (command.name != name) continue;
      arguments = arguments.subspan(words - 1);
      return &command;
    }
  }
  return nullptr;
}

int run(Arguments arguments) {
  const std::string_view first = arguments.empty() ? "" : arguments[0];
  if (first == "--version") {
    fmt::print("yoke {}\n", YOKE_VERSION);
    return 0;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print_usage(stdout);
    return 0;
  }
  const Command* command = take_command(arguments);
  if (command == nullptr) {
    if (!first.empty()) fmt::print(stderr, "yoke: \"{}\" is no command\n", first);
    print_usage(stderr);
    return 2;
  }
  try {
    command->run(arguments);
    return 0;
  } catch (const HelpShown&) {
    return 0;
  } catch (const yoke::UsageError& error) {
    fmt::print(stderr, "yoke: {}\nSee `yoke {} --help`.\n", error.what(), command->name);
    return 2;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(Arguments(argv + 1, argc - 1));
  } catch (const std::bad_alloc&) {
    std::fputs("yoke: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "yoke: %s\n", error.what());
  }
  return 1;
}
