// The programs of docs/examples.

#include "cli/folder.hpp"

namespace yoke::test {

TEST_CASE_METHOD(CommandFolder, "the README's word count is the example, and runs", "[examples]") {
  const std::string example = read_file(YOKE_SOURCE_DIR "/docs/examples/wordcount.cpp");
  REQUIRE(!example.empty());
  CHECK_THAT(read_file(YOKE_SOURCE_DIR "/README.md"), ContainsSubstring(example));
  write("text", "to be or\r\nnot to be");
  CHECK(output("'" YOKE_EXAMPLES_DIR "/example_wordcount' text") == "be 2\nto 2\nnot 1\n");
}

TEST_CASE_METHOD(CommandFolder, "the sales example reads, reduces and joins", "[examples]") {
  write("sales.csv",
        "Paid;Customer;Amount\n2026-01-02;\"Fox; Ltd\";1,5\n;Elm;7\n2026-01-03T10:00Z;\"Fox; "
        "Ltd\";2\n2026-02-01;Ash;4\n");
  write("cities.csv", "customer,city\nElm,Oslo\n\"Fox; Ltd\",Lima\nAsh,Pune\n");
  const Outcome outcome = run("'" YOKE_EXAMPLES_DIR "/example_sales' sales.csv cities.csv");
  CHECK(outcome.out == "customer,sales,amount,city\nAsh,1,4,Pune\n\"Fox; Ltd\",2,3.5,Lima\n");
  CHECK(outcome.err == "1 unpaid\n");
}

}  // namespace yoke::test
