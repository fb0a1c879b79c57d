#include "yoke/jobs/bayes.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "yoke/write.hpp"

namespace yoke::cli {
namespace {

using Phase = Invocation::Phase;
using Labels = LabelledInput::Labels;

FlagGroup example_flags() {
  FlagGroup group{
      "Examples",
      {{"format", "NAME",
        "libsvm, text (label<TAB>text), csv, tsv, semicolon or space (default: told from the content)"},
       {"label-column", "COLUMN", "The column of labels, from 1 (default: the last; to predict, as in training)"},
       {"text-column", "COLUMN", "The column of texts, whose words are the features"},
       {"columns", "LIST", "The features: names, numbers from 1 or ranges (default: all numeric columns)"}}};
  std::ranges::copy(dialect_flags(), std::back_inserter(group.flags));
  return group;
}

LabelledInput labelled_input(const Flags& flags) {
  const TableInput table = table_input(flags);
  if (flags.has("text-column") && flags.has("columns")) throw UsageError("give --text-column or --columns, not both");
  return {.paths = table.paths,
          .format = table.format,
          .label_column = flags.text_or_empty("label-column"),
          .text_column = flags.text_or_empty("text-column"),
          .columns = table.columns,
          .header = table.header,
          .decimal = table.decimal};
}

std::optional<std::string> negative_mend(BayesKind kind) {
  if (!takes_counts(kind)) return std::nullopt;
  return fmt::format("{} Bayes takes counts, so train with --kind gaussian", bayes_kind_names[static_cast<int>(kind)]);
}

BayesModel train(Invocation& job, const LabelledInput& input, BayesOptions options) {
  if (labelled_kind(input) == LabelledKind::Text) {
    const LabelledTexts read = read_labelled_texts(job.engine(), input);
    job.begin(Phase::Compute);
    BayesModel model = bayes_train(read.texts, options);
    job.say_notes(read.notes.lines());
    return model;
  }
  const LabelledRows read = read_labelled_rows(job.engine(), input);
  if (read.kind == LabelledKind::Table) options.features = {0, read.feature_count};
  job.begin(Phase::Compute);
  BayesModel model = bayes_train(read.rows, options);
  job.say_notes(read.notes.lines());
  model.input = {read.kind, read.names, read.label_name};
  return model;
}

/// A wrong label column, a heading read as data and a misspelt label all show here.
void say_classes(Invocation& job, const BayesModel& model) {
  constexpr std::size_t most_shown = 12;
  std::vector<std::string> sizes;
  for (std::size_t c = 0; c < std::min(model.classes.size(), most_shown); ++c) {
    sizes.push_back(fmt::format("{:.40} ({})", model.classes[c], model.class_rows[c]));
  }
  job.say(fmt::format("classes: {}{}", fmt::join(sizes, ", "), model.classes.size() > most_shown ? ", ..." : ""));
  const auto lone = std::ranges::find(model.class_rows, 1);
  if (model.classes.size() == 1) {
    job.say("note: every row has the same label; --label-column chooses another column");
  } else if (lone != model.class_rows.end()) {
    job.say(fmt::format("note: {} of the labels, such as '{:.40}', occur only once; check them, and --label-column",
                        std::ranges::count(model.class_rows, 1), model.classes[lone - model.class_rows.begin()]));
  }
}

bool is_position(const std::string& choice) { return choice.find_first_not_of("0123456789- ") == std::string::npos; }

/// Reads a table into the columns that the model was trained on: by name where both have names.
LabelledRows read_table_for(const Engine& engine, const BayesModel& model, LabelledInput input) {
  const BayesModel::Input& trained = model.input;
  LabelledInput unlabelled = input;
  unlabelled.labels = Labels::None;
  const LabelledRows whole = read_labelled_rows(engine, unlabelled);
  if (whole.kind != LabelledKind::Table) throw InputError("the model was trained on a table, but the input is LIBSVM");
  const bool by_name =
      !whole.names.empty() && !trained.names.empty() && std::ranges::none_of(trained.names, is_position);
  if (input.label_column.empty()) input.label_column = by_name ? trained.label_name : trained.label_column;
  if (input.columns.empty() && by_name) input.columns = trained.names;
  if (input.columns.empty() && whole.feature_count > model.feature_count) input.columns = trained.columns;
  input.feature_count = static_cast<int>(model.feature_count);
  LabelledRows read = read_labelled_rows(engine, input);
  if (read.feature_count != model.feature_count) {
    throw InputError(
        fmt::format("the model has {} features, but the input has {}; choose them with --columns and --label-column",
                    model.feature_count, read.feature_count));
  }
  return read;
}

LabelledTexts read_texts_for(const Engine& engine, const BayesModel& model, const LabelledInput& input) {
  if (input.format.empty() && labelled_kind(input) == LabelledKind::Libsvm) {
    throw InputError(
        "the model was trained on texts, but the input looks like LIBSVM; if it is not, give --format text");
  }
  LabelledInput as_trained = input;
  if (input.label_column.empty()) as_trained.label_column = model.input.label_column;
  if (input.text_column.empty()) as_trained.text_column = model.input.text_column;
  try {
    return read_labelled_texts(engine, as_trained);
  } catch (const Error&) {
    return read_labelled_texts(engine, input);  // it lacks the columns of the training table
  }
}

Dataset<BayesPrediction> predict(Invocation& job, const BayesModel& model, LabelledInput input, bool probabilities) {
  auto from = [&](const auto& examples, const Notes& notes) {
    job.begin(Phase::Compute);
    Dataset<BayesPrediction> predictions = bayes_predict(examples, model, probabilities);
    job.say_notes(notes.lines());
    return predictions;
  };
  input.labels = Labels::Optional;
  input.negative_mend = negative_mend(model.kind);
  if (model.input.kind == LabelledKind::Text) {
    const LabelledTexts read = read_texts_for(job.engine(), model, input);
    return from(read.texts, read.notes);
  }
  const bool is_libsvm = model.input.kind == LabelledKind::Libsvm;
  if (is_libsvm && !input.format.empty() && labelled_kind(input) != LabelledKind::Libsvm) {
    throw InputError("the model was trained on LIBSVM, so its input must be LIBSVM too");
  }
  if (is_libsvm) input.format = "libsvm";
  const LabelledRows read =
      is_libsvm ? read_labelled_rows(job.engine(), input) : read_table_for(job.engine(), model, input);
  return from(read.rows, read.notes);
}

void say_confusion(Invocation& job, const Confusion& confusion, std::vector<std::string> names) {
  constexpr int most_shown = 100;
  job.say(fmt::format("accuracy {} ({} of {} right)", confusion.accuracy(), confusion.correct, confusion.labelled));
  const int classes = static_cast<int>(names.size());
  if (classes > most_shown)
    return job.say(fmt::format("note: no confusion matrix for more than {} classes", most_shown));
  if (confusion.counts.rbegin()->first.first == classes) names.emplace_back("(other)");

  std::size_t width = fmt::formatted_size("{}", confusion.labelled);
  for (const std::string& name : names) width = std::max(width, name.size());
  job.say("confusion matrix, a row for each actual class and a column for each predicted one:");
  job.say(fmt::format("{:{}} {:>{}}", "", width, fmt::join(std::span(names).first(classes), " "), width));
  for (int actual = 0; actual < std::ssize(names); ++actual) {
    std::string line = fmt::format("{:>{}}", names[actual], width);
    for (int predicted = 0; predicted < classes; ++predicted) {
      const auto cell = confusion.counts.find({actual, predicted});
      line += fmt::format(" {:>{}}", cell == confusion.counts.end() ? 0 : cell->second, width);
    }
    job.say(line);
  }
}

}  // namespace

void bayes_train_command(Arguments arguments) {
  const FlagGroup own{
      "",
      {{"model", "FILE", "Where to save the model"},
       {"kind", fmt::to_string(fmt::join(bayes_kind_names, "|")), "How features are distributed", "multinomial"},
       {"alpha", "A", "Added to every count", "1"},
       {"var-smoothing", "S", "gaussian: the share of the largest variance that is added to all", "1e-9"}}};
  const Flags flags("yoke bayes train INPUT... --model FILE",
                    "Trains naive Bayes on LIBSVM, a table of numbers, or labelled texts.",
                    {own, example_flags(), job_flags()}, arguments);
  const auto kind = std::ranges::find(bayes_kind_names, flags.text("kind")) - bayes_kind_names.begin();
  const BayesOptions options{static_cast<BayesKind>(kind), flags.number("alpha"), flags.number("var-smoothing")};
  options.check();
  if (!flags.has("model")) throw UsageError("name the model's file with --model");
  LabelledInput input = labelled_input(flags);
  input.negative_mend = negative_mend(options.kind);
  Invocation job(flags);
  OutputFile* file = job.open("model");

  BayesModel model = train(job, input, options);
  model.input.columns = input.columns;
  model.input.label_column = input.label_column;
  model.input.text_column = input.text_column;

  job.begin(Phase::Write);
  model.write(*file);
  const std::int64_t rows = std::reduce(model.class_rows.begin(), model.class_rows.end());
  const std::int64_t classes = std::ssize(model.classes);
  job.say(fmt::format("{} Bayes on {} rows: {} classes, {} {}", flags.text("kind"), rows, classes, model.feature_count,
                      model.input.kind == LabelledKind::Text ? "words" : "features"));
  say_classes(job, model);
  job.finish({.result = {{"rows", rows}, {"classes", classes}, {"features", model.feature_count}}});
}

void bayes_predict_command(Arguments arguments) {
  const FlagGroup own{"",
                      {{"model", "FILE", "A model saved by `yoke bayes train`"},
                       {"probabilities", "", "After the label, the probability of each class, with tabs between"}}};
  const Flags flags("yoke bayes predict INPUT... --model FILE",
                    "Prints the likeliest label of each row. If the input has labels, it also reports the accuracy.",
                    {own, example_flags(), job_flags()}, arguments);
  const LabelledInput input = labelled_input(flags);
  Invocation job(flags, {flags.text("model")});
  const BayesModel model = BayesModel::load(flags.text("model"));

  const Dataset<BayesPrediction> predictions = predict(job, model, input, flags.has("probabilities"));
  const Confusion confusion = bayes_confusion(predictions, model);

  job.begin(Phase::Write);
  write_lines(job.output(), predictions, [&](const BayesPrediction& prediction, std::string& line) {
    line += model.classes[prediction.predicted];
    for (const double probability : prediction.probabilities) append(line, '\t', probability);
  });
  if (flags.has("probabilities")) job.say(fmt::format("probabilities of {}", fmt::join(model.classes, ", ")));
  JobReport report{.result = {{"rows", predictions.size()}}};
  if (confusion.labelled > 0) {
    say_confusion(job, confusion, model.classes);
    report.result.insert(
        {{"accuracy", confusion.accuracy()}, {"correct", confusion.correct}, {"labelled", confusion.labelled}});
  }
  job.finish(report);
}

}  // namespace yoke::cli
