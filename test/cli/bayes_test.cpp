#include <fmt/core.h>

#include "cli/folder.hpp"

namespace yoke::test {
namespace {

struct BayesFolder : CommandFolder {
  BayesFolder() {
    write("train.svm", "-1 1:2\n+1 2:2\n");
    write("fruit.csv", "id,kind,width,height\n1,pear,1,10\n2,pear,2,12\n3,melon,10,1\n4,melon,12,2\n");
  }

  std::string labels(const std::string& content, const std::string& flags = "") const {
    write("input", content);
    return output("cat input | yoke bayes predict - --model model " + flags);
  }
  void check_fails(const std::string& line, int status, const std::string& words) const {
    const Outcome outcome = run(line);
    CAPTURE(line);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, ContainsSubstring(words));
  }
};

TEST_CASE_METHOD(BayesFolder, "bayes prints labels, and scores those that the input has", "[bayes]") {
  const std::string device = GENERATE("host", "cpu");
  CHECK(output("cat train.svm | yoke bayes train - --model model --device " + device).empty());
  write("test.svm", "-1 1:1\n1 2:1\n1.0 1:1\n5 2:1\n");
  const Outcome outcome = run("yoke bayes predict test.svm --model model --report report.json --device " + device);
  CHECK(outcome.out == "-1\n+1\n-1\n+1\n");
  CHECK_THAT(outcome.err, ContainsSubstring("accuracy 0.5 (2 of 4 right)") &&
                              ContainsSubstring("             -1      +1\n     -1       1       0\n"
                                                "     +1       1       1\n(other)       0       1\n"));
  CHECK(report().at("result").at("accuracy") == 0.5);
  CHECK(report().at("devices").at(0).at("kind").as_string() == device);

  CHECK(labels("1:1 2:1\n", "--report report.json") == "-1\n");
  CHECK_FALSE(report().at("result").as_object().contains("accuracy"));
  output("yoke bayes train train.svm --model model --alpha 0");
  CHECK(labels("2:1\n1:1 2:1\n", "--probabilities") == "+1\t0\t1\n-1\t0.5\t0.5\n");
}

TEST_CASE_METHOD(BayesFolder, "bayes finds a table's columns again", "[bayes]") {
  const std::string kind = GENERATE("multinomial", "complement", "gaussian");
  const std::string train = "yoke bayes train --model model --kind " + kind;
  output(train + " fruit.csv --label-column kind");
  CHECK(labels("height,weight,Width\n11,99,1\n1,99,11\n") == "pear\nmelon\n");
  CHECK(labels("1,11\n11,1\n") == "pear\nmelon\n");
  CHECK(labels("width,height,kind\n1,11,pear\n11,1,pear\n", "--report report.json") == "pear\nmelon\n");
  CHECK(report().at("result").at("accuracy") == 0.5);
  check_fails("printf 'width,depth\\n1,2\\n' | yoke bayes predict - --model model", 1, "height");
  check_fails("printf '1,2,3,4\\n' | yoke bayes predict - --model model", 1, "the model has 2 features");
  check_fails("yoke bayes predict train.svm --model model", 1, "trained on a table");

  write("plain.csv", "7,0,1,10\n7,9,2,12\n8,0,10,1\n8,9,12,2\n");
  output(train + " plain.csv --label-column 1 --columns 3-4");
  CHECK(output("yoke bayes predict plain.csv --model model --report report.json") == "7\n7\n8\n8\n");
  CHECK(report().at("result").at("correct") == 4);
  CHECK(labels("11,1\n") == "8\n");
}

TEST_CASE_METHOD(BayesFolder, "bayes keeps the vocabulary of texts in its model", "[bayes]") {
  write("mail.tsv", "spam\tWin \"money\" now\nham\tLunch at noon, then?\nspam\tfree MONEY\nham\tsee you at lunch\n");
  write("mail.csv",
        "note,verdict\n\"Win money,\nnow\",spam\nLunch at noon,ham\nfree MONEY,spam\nsee you at lunch,ham\n");
  const std::string input = GENERATE("mail.tsv", "mail.csv --text-column note --label-column verdict");
  const std::string kind = GENERATE("multinomial", "bernoulli");
  CAPTURE(input, kind);
  output(fmt::format("yoke bayes train {} --model model --kind {}", input, kind));
  CHECK(output("yoke bayes predict --model model " + input.substr(0, 8)) == "spam\nham\nspam\nham\n");
  CHECK(labels("unheard money\nLUNCH at one\n") == "spam\nham\n");
  check_fails("yoke bayes predict train.svm --model model", 1, "trained on texts");
}

TEST_CASE_METHOD(BayesFolder, "bayes points out labels that look like mistakes", "[bayes]") {
  write("typo.svm", "ham 1:1\nham 1:2\nHam 1:1\n");
  CHECK_THAT(run("yoke bayes train typo.svm --model model").err,
             ContainsSubstring("classes: Ham (1), ham (2)") && ContainsSubstring("such as 'Ham', occur only once"));
  CHECK_THAT(run("head -2 typo.svm | yoke bayes train - --model model").err, ContainsSubstring("the same label"));
}

TEST_CASE_METHOD(BayesFolder, "bayes gives the same model and labels beyond its memory", "[bayes]") {
  output(R"(awk 'BEGIN { for (i = 0; i < 400000; ++i) print i % 3, i % 3 + 1 ":2.7", i % 997 + 4 ":0.1" }' >many.svm)");
  output("yoke bayes train many.svm --model roomy --device host");
  output("cat many.svm | yoke bayes train - --model model --device host --memory 1M --report report.json");
  CHECK(report().at("spilled_bytes").as_int64() > 0);
  output("cmp roomy model");
  output("yoke bayes predict many.svm --model model --memory 1M -o labels && cut -c1 many.svm | cmp - labels");
}

TEST_CASE_METHOD(BayesFolder, "bayes tells wrong calls from bad input, and leaves no model behind", "[bayes]") {
  check_fails("yoke bayes train train.svm", 2, "--model");
  check_fails("yoke bayes train --model model", 2, "name an input");
  check_fails("yoke bayes train train.svm --model model --kind poisson", 2, "gaussian");
  check_fails("yoke bayes train train.svm --model model --alpha=-1", 2, "alpha");
  check_fails("yoke bayes train train.svm --model train.svm", 2, "is an input");
  check_fails("yoke bayes predict train.svm", 2, "--model");
  check_fails("yoke bayes predict train.svm --model fruit.csv", 1, "not a Yoke model");
  check_fails("yoke bayes train fruit.csv --model model --label-column colour", 1, "colour");
  write("negative.svm", "0 1:-3\n1 1:2\n");
  check_fails("yoke bayes train negative.svm --model model", 1, "line 1");
  check_fails("yoke bayes train negative.svm --model model --kind complement", 1, "--kind gaussian");
  CHECK_FALSE(std::filesystem::exists(path("model")));
}

TEST_CASE_METHOD(CommandFolder, "a title above labelled lines is no class", "[bayes]") {
  const std::string lines = "ham\tsee you at lunch\nspam\twin cash now\nham\tthanks mum\nspam\tfree prize\n";
  auto model_of = [&](const std::string& text) {
    write("mail.tsv", text);
    output("yoke bayes train mail.tsv --model model");
    return read("model");
  };
  const std::string clean = model_of(lines);
  for (const std::string title : {"Inbox report\t\n\t\n", "Inbox report\n", "# Exported: today\n# Source: inbox\n"}) {
    CAPTURE(title);
    CHECK((model_of(title + lines) == clean));
  }
  CHECK((model_of("ham\t\n" + lines) == model_of(lines + "ham\t\n")));
}

}  // namespace
}  // namespace yoke::test
