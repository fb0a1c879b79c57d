// test/gpu runs the self-test itself.

#include "cli/folder.hpp"

namespace yoke::test {

TEST_CASE_METHOD(CommandFolder, "the self-test never passes for want of anything to check", "[selftest]") {
  for (const char* flags : {"--only abacus", "--device host", "--rows 0", "input"}) {
    CAPTURE(flags);
    CHECK(run(std::string("yoke selftest ") + flags).status == 2);
  }
  const Outcome outcome = run("mkdir none && OCL_ICD_VENDORS=none yoke selftest");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("no OpenCL driver is installed"));
}

}  // namespace yoke::test
