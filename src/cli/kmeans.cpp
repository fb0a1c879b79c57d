#include "yoke/jobs/kmeans.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "yoke/write.hpp"

namespace yoke::cli {
namespace {

using Phase = Invocation::Phase;

void shift(Matrix<double>& rows, const std::vector<double>& by, double sign) {
  if (std::ssize(by) != rows.columns()) return;
  for (std::int64_t i = 0; i < rows.rows(); ++i) {
    for (int j = 0; j < rows.columns(); ++j) rows[i][j] += sign * by[j];
  }
}

Precision precision_of(const Flags& flags) {
  const std::string& name = flags.text("precision");
  return name == "float" ? Precision::CentredFloat : name == "double" ? Precision::Double : Precision::Auto;
}

/// The centres of --init FILE. If it is as wide as the input was, --columns applies to it too.
Matrix<double> read_start(const Engine& engine, const std::string& path, const TableInput& input, const Table& points) {
  TableInput start{.paths = {path}, .features = points.features, .precision = Precision::Double};
  Table table = read_table(engine, start);
  if (table.columns() > points.columns() && !input.columns.empty()) {
    start.columns = input.columns;
    table = read_table(engine, start);
  }
  return std::get<Dataset<Dense<double>>>(table.rows).collect();
}

KMeansOptions kmeans_options(const Flags& flags) {
  if (flags.number("tol") < 0) throw UsageError("--tol cannot be negative");
  return {.k = flags.count("k", 1),
          .init = flags.text("init") == "random" ? KMeansOptions::Init::Random : KMeansOptions::Init::PlusPlus,
          .restarts = flags.count("restarts", 1),
          .max_iterations = flags.count("max-iter", 0),
          .tolerance = flags.number("tol"),
          .seed = static_cast<std::uint64_t>(flags.integer("seed", 0, std::numeric_limits<std::int64_t>::max())),
          .algorithm =
              flags.text("algorithm") == "lloyd" ? KMeansOptions::Algorithm::Lloyd : KMeansOptions::Algorithm::Auto};
}

void summarise(Invocation& job, const KMeansResult& result) {
  job.say(fmt::format("{} points of {} columns in {} clusters: inertia {}, after {} iterations", result.labels.size(),
                      result.centres.columns(), result.centres.rows(), result.inertia,
                      result.iteration_seconds.size()));
  if (!result.converged) job.say("note: --max-iter was reached before --tol; the centres were still moving");
  if (result.distinct_points) {
    job.say(
        fmt::format("note: there are only {} distinct points, so some clusters are empty", *result.distinct_points));
  }
}

/// Reads a table into the columns that the model was trained on: by name where both have names.
Table read_for(const Engine& engine, const KMeansModel& model, TableInput input) {
  input.features = model.features;
  if (model.features && input.columns.empty()) input.columns = model.columns;
  Table table = read_table(engine, input);
  if (!input.columns.empty()) return table;
  if (!model.names.empty() && !table.names.empty() && model.names != table.names) {
    for (const std::string& name : model.names) {
      auto same = [&](const std::string& other) { return boost::iequals(name, other); };
      if (std::ranges::count_if(table.names, same) != 1) {
        throw InputError(
            fmt::format("the model was trained on the column \"{}\", but the input has {}; choose the "
                        "columns with --columns",
                        name, fmt::join(table.names, ", ")));
      }
      input.columns.push_back(
          std::to_string(table.positions[std::ranges::find_if(table.names, same) - table.names.begin()]));
    }
  } else if (table.columns() > model.centres.columns()) {
    input.columns = model.columns;
  }
  return input.columns.empty() ? table : read_table(engine, input);
}

}  // namespace

void kmeans_command(Arguments arguments) {
  const FlagGroup own{
      "",
      {{"k", "K", "The number of clusters"},
       {"init", "START", "kmeans++, random, or a file of K centres", "kmeans++"},
       {"restarts", "N", "Runs from different starts, of which the best is kept", "1"},
       {"max-iter", "N", "The most iterations", "300"},
       {"tol", "T", "Stop when the centres' squared moves are this share of the variance; 0: when no label changes",
        "1e-4"},
       {"seed", "S", "Seed of the start", "0"},
       {"algorithm", "auto|lloyd", "lloyd computes every distance; auto skips those that cannot matter", "auto"},
       {"precision", "auto|float|double", "How points are stored; auto keeps the input's precision", "auto"},
       {"labels", "FILE", "Write each row's cluster, from 0"},
       {"model", "FILE", "Save a model for `yoke kmeans predict`"}}};
  const Flags flags("yoke kmeans INPUT... -k K", "Clusters the rows of a table, and prints the K centres.",
                    {own, table_flags(), job_flags()}, arguments);
  KMeansOptions options = kmeans_options(flags);
  TableInput input = table_input(flags);
  input.precision = precision_of(flags);
  Invocation job(flags);
  OutputFile* labels = job.open("labels");
  OutputFile* model = job.open("model");

  Table table = read_table(job.engine(), input);
  const std::string& init = flags.text("init");
  if (init != "kmeans++" && init != "k-means++" && init != "random")
    options.start = read_start(job.engine(), init, input, table);
  if (options.start) shift(*options.start, table.origin, -1);
  job.cache(table);

  job.begin(Phase::Compute);
  job.progress().set_title("starting");
  options.on_iteration = [&](int done) { job.progress().set_title(fmt::format("iteration {}", done + 1)); };
  KMeansResult result = std::visit([&](const auto& rows) { return kmeans(rows, options); }, table.rows);
  shift(result.centres, table.origin, 1);

  job.begin(Phase::Write);
  if (labels != nullptr) write_lines(*labels, result.labels);
  if (model != nullptr) KMeansModel{result.centres, table.names, input.columns, table.features}.write(*model);
  write_csv(job.output(), result.centres);
  summarise(job, result);
  job.finish({result.iteration_seconds,
              {{"inertia", result.inertia}, {"sizes", result.sizes}, {"converged", result.converged}},
              {"sum of the centres' squared moves", result.moves}});
}

void kmeans_predict_command(Arguments arguments) {
  const Flags flags("yoke kmeans predict INPUT... --model FILE", "Prints the nearest centre of each row, from 0.",
                    {{"", {{"model", "FILE", "A model saved by `yoke kmeans`"}}}, table_flags(), job_flags()},
                    arguments);
  const TableInput input = table_input(flags);
  const KMeansModel model = KMeansModel::load(flags.text("model"));
  Invocation job(flags, {flags.text("model")});
  Table table = read_for(job.engine(), model, input);
  job.cache(table);

  job.begin(Phase::Compute);
  const Dataset<int> labels =
      std::visit([&](const auto& rows) { return kmeans_predict(rows, model.centres); }, table.rows);
  job.begin(Phase::Write);
  write_lines(job.output(), labels);
  job.finish({.result = {{"rows", labels.size()}}});
}

}  // namespace yoke::cli
