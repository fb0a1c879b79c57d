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

/// Stores the table in the type that --precision names. Doubles are centred before they become floats, since those
/// lose small differences far from the origin. Returns what was subtracted, if anything.
std::vector<double> apply_precision(const Flags& flags, Table& table) {
  const std::string& precision = flags.text("precision");
  auto* doubles = std::get_if<Matrix<double>>(&table.values);
  if (precision == "double" && doubles == nullptr) table.values = Matrix<double>(std::get<Matrix<float>>(table.values));
  if (precision != "float" || doubles == nullptr) return {};
  std::vector<double> origin((*doubles)[0].begin(), (*doubles)[0].end());
  shift(*doubles, origin, -1);
  table.values = Matrix<float>(*doubles);
  return origin;
}

/// The centres of --init FILE. If it is as wide as the input was, --columns applies to it too.
Matrix<double> read_start(const Engine& engine, const std::string& path, const TableInput& input, const Table& points) {
  auto read = [&](const std::vector<std::string>& columns) {
    Table table = engine.read_table({.paths = {path}, .columns = columns, .features = points.features});
    return std::visit([](auto& values) { return Matrix<double>(std::move(values)); }, table.values);
  };
  const Matrix<double> start = read({});
  const int wanted = std::visit([](const auto& values) { return values.columns(); }, points.values);
  return start.columns() > wanted && !input.columns.empty() ? read(input.columns) : start;
}

KMeansOptions kmeans_options(const Flags& flags) {
  if (flags.number("tol") < 0) throw UsageError("--tol cannot be negative");
  return {.k = flags.count("k", 1),
          .init = flags.text("init") == "random" ? KMeansOptions::Init::Random : KMeansOptions::Init::PlusPlus,
          .restarts = flags.count("restarts", 1),
          .max_iterations = flags.count("max-iter", 0),
          .tolerance = flags.number("tol"),
          .seed = static_cast<std::uint64_t>(flags.integer("seed", 0, std::numeric_limits<std::int64_t>::max()))};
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
Table read_for(Invocation& job, const KMeansModel& model, TableInput input) {
  input.features = model.features;
  const bool is_chosen = !input.columns.empty();
  Table table = job.read_table(input);
  if (is_chosen) return table;
  const int columns = std::visit([](const auto& values) { return values.columns(); }, table.values);
  std::vector<int> places;
  if (!model.names.empty() && !table.names.empty() && model.names != table.names) {
    for (const std::string& name : model.names) {
      auto same = [&](const std::string& other) { return boost::iequals(name, other); };
      if (std::ranges::count_if(table.names, same) != 1) {
        throw InputError(
            fmt::format("the model was trained on the column \"{}\", but the input has {}; choose the "
                        "columns with --columns",
                        name, fmt::join(table.names, ", ")));
      }
      places.push_back(static_cast<int>(std::ranges::find_if(table.names, same) - table.names.begin()));
    }
    std::visit([&](auto& values) { values = values.with_columns(places); }, table.values);
  } else if (columns > model.centres.columns() && !model.columns.empty() && input.paths[0] != "-") {
    input.columns = model.columns;
    table = job.engine().read_table(input);
  }
  return table;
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
       {"algorithm", "auto|lloyd", "lloyd computes every distance; auto gives the same result", "auto"},
       {"precision", "auto|float|double", "How points are stored; auto keeps the input's precision", "auto"},
       {"labels", "FILE", "Write each row's cluster, from 0"},
       {"model", "FILE", "Save a model for `yoke kmeans predict`"}}};
  const Flags flags("yoke kmeans INPUT... -k K", "Clusters the rows of a table, and prints the K centres.",
                    {own, table_flags(), job_flags()}, arguments);
  KMeansOptions options = kmeans_options(flags);
  const TableInput input = table_input(flags);
  Invocation job(flags);
  OutputFile* labels = job.open("labels");
  OutputFile* model = job.open("model");

  Table table = job.read_table(input);
  const std::string& init = flags.text("init");
  if (init != "kmeans++" && init != "k-means++" && init != "random")
    options.start = read_start(job.engine(), init, input, table);
  const std::vector<double> origin = apply_precision(flags, table);
  if (options.start) shift(*options.start, origin, -1);

  job.begin(Phase::Compute);
  job.progress().set_title("starting");
  options.on_iteration = [&](int done) { job.progress().set_title(fmt::format("iteration {}", done + 1)); };
  KMeansResult result =
      std::visit([&](const auto& values) { return kmeans(job.engine().from(values).cache(), options); }, table.values);
  shift(result.centres, origin, 1);

  job.begin(Phase::Write);
  if (labels != nullptr) write_lines(*labels, result.labels);
  if (model != nullptr) KMeansModel{result.centres, table.names, input.columns, table.features}.write(*model);
  write_csv(job.output(), result.centres);
  summarise(job, result);
  job.finish({result.iteration_seconds,
              {{"inertia", result.inertia}, {"sizes", result.sizes}, {"converged", result.converged}}});
}

void kmeans_predict_command(Arguments arguments) {
  const Flags flags("yoke kmeans predict INPUT... --model FILE", "Prints the nearest centre of each row, from 0.",
                    {{"", {{"model", "FILE", "A model saved by `yoke kmeans`"}}}, table_flags(), job_flags()},
                    arguments);
  const TableInput input = table_input(flags);
  const KMeansModel model = KMeansModel::load(flags.text("model"));
  Invocation job(flags, {flags.text("model")});
  const Table table = read_for(job, model, input);

  job.begin(Phase::Compute);
  const Dataset<int> labels = std::visit(
      [&](const auto& values) { return kmeans_predict(job.engine().from(values), model.centres); }, table.values);
  job.begin(Phase::Write);
  write_lines(job.output(), labels);
  job.finish({.result = {{"rows", labels.size()}}});
}

}  // namespace yoke::cli
