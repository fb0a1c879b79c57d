#include "cli/folder.hpp"

namespace yoke::test {

TEST_CASE_METHOD(CommandFolder, "wordcount reads files, folders and pipes", "[wordcount]") {
  write("parts/part-0", "to be or");
  write("parts/part-1", "not To be");
  CHECK(output("yoke wordcount parts") == "be\t2\nTo\t1\nnot\t1\nor\t1\nto\t1\n");
  CHECK(output("gzip < parts/part-0 | yoke wordcount - parts/part-1 --top 2") == "be\t2\nTo\t1\n");
  CHECK(output("yoke wordcount - < /dev/null").empty());
  CHECK(run("yoke wordcount absent").status == 1);
  CHECK(run("yoke wordcount parts --memory lots").status == 2);
  CHECK(run("yoke wordcount parts/part-0 -o parts/part-0").status == 2);
}

TEST_CASE_METHOD(CommandFolder, "jobs give the same bytes on inputs far beyond their memory", "[wordcount][pagerank]") {
  const auto [data, job] =
      GENERATE(table<std::string, std::string>({{"words -n 50000 --distinct 100000", "wordcount"},
                                                {"graph -n 300000 --distinct 20000", "pagerank"},
                                                {"points -n 200000", "kmeans -k 3"},
                                                {"libsvm -n 10000", "bayes train --model /dev/stdout"}}));
  CAPTURE(job);
  output("mkdir spill && yoke generate -o input " + data);
  const std::string roomy = output("yoke " + job + " input --device host");
  CHECK((output("yoke " + job + " input --device host --memory 200K --spill-dir spill --report report.json") == roomy));
  CHECK(report().at("spilled_bytes").to_number<std::int64_t>() > 0);
  CHECK(std::filesystem::is_empty(path("spill")));
}

}  // namespace yoke::test
