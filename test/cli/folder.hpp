#pragma once

#include <boost/json/parse.hpp>

#include "support/files.hpp"
#include "support/process.hpp"

namespace yoke::test {

/// A fresh folder in which to run the command.
struct CommandFolder : TempDir {
  Outcome run(const std::string& line) const { return shell(path(), line); }
  /// The standard output of a line that must succeed.
  std::string output(const std::string& line) const {
    const Outcome outcome = run(line);
    CAPTURE(line, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }
  std::string read(const std::string& name) const { return read_file(path(name)); }
  boost::json::value report() const { return boost::json::parse(read("report.json")); }
};

}  // namespace yoke::test
