#include "classes.hpp"

#include <fmt/core.h>

#include <charconv>
#include <variant>

namespace yoke {
namespace bayes {
namespace {

/// Equal for labels of one class. A long double keeps 64-bit ids apart.
using ClassKey = std::variant<long double, std::string>;

ClassKey key_of(std::string_view label) {
  const std::string_view digits = label.substr(label.starts_with('+') && !label.starts_with("+-") ? 1 : 0);
  const char* end = digits.data() + digits.size();
  long double number = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  if (error == std::errc{} && stop == end && std::isfinite(number)) return number;
  return std::string(label);
}

constexpr Tally nothing{0, std::numeric_limits<std::int64_t>::max(), 0, std::numeric_limits<int>::max(), -1};

constexpr auto add_tallies = [](const auto& a, const auto& b) {
  const auto& [rows, first_row, values, lowest, highest] = a;
  const auto& [more_rows, other_first_row, more_values, other_lowest, other_highest] = b;
  return yoke::make<Tally>(rows + more_rows, yoke::min(first_row, other_first_row), values + more_values,
                           yoke::min(lowest, other_lowest), yoke::max(highest, other_highest));
};

struct Class {
  std::string name;
  Tally tally = nothing;
};

std::vector<Class> ordered_classes(const Dataset<KeyValue<Text, Tally>>& labels) {
  std::map<ClassKey, Class> by_key;
  labels.for_each([&](const KeyValue<Text, Tally>& label) {
    const std::string_view name = label.key;
    if (name.empty() || name.find_first_of("\t\r\n") != name.npos) {
      throw InputError(fmt::format("example {} needs a label, without tabs or line breaks", label.value.first_row + 1));
    }
    Class& known = by_key[key_of(name)];
    if (label.value.first_row < known.tally.first_row) known.name = name;
    known.tally = add_tallies(known.tally, label.value);
    if (by_key.size() > BayesModel::most_classes) {
      throw InputError(
          fmt::format("there are {} distinct labels, and a model has at most {} classes; are the labels "
                      "ids or measurements?",
                      labels.size(), BayesModel::most_classes));
    }
  });
  if (by_key.empty()) throw InputError("there are no examples to train on");
  std::vector<Class> classes;
  for (const auto& [key, known] : by_key) classes.push_back(known);
  if (std::holds_alternative<std::string>(by_key.rbegin()->first)) std::ranges::sort(classes, {}, &Class::name);
  return classes;
}

std::map<ClassKey, int> class_numbers(const std::vector<std::string>& names) {
  std::map<ClassKey, int> numbers;
  for (int number = 0; const std::string& name : names) numbers[key_of(name)] = number++;
  return numbers;
}

Classes gather(const auto& tallies) {
  const auto labels = tallies.template reduce_by_key<Text>(yoke::combiner(nothing, add_tallies));
  Classes classes{{}, {}, nothing, {}, {}};
  for (const auto& [name, tally] : ordered_classes(labels)) {
    classes.names.push_back(name);
    classes.rows.push_back(tally.rows);
    classes.total = add_tallies(classes.total, tally);
  }
  const std::map<ClassKey, int> numbers = class_numbers(classes.names);
  labels.for_each([&](const KeyValue<Text, Tally>& label) {
    classes.spellings.add(label.key);
    classes.numbers.push_back(numbers.at(key_of(label.key)));
  });
  return classes;
}

struct Outcome {
  Text label;
  int predicted;
};

}  // namespace

Classes find_classes(const Dataset<LabelledRow>& examples) {
  return gather(examples.map([](auto ctx, auto example) {
    const auto& [label, features] = example;
    const auto indices = yoke::field(features, &SparseRow<double>::indices);
    auto lowest = ctx.var(nothing.lowest_index);
    auto highest = ctx.var(nothing.highest_index);
    ctx.when(indices.size() > 0, [&] {
      lowest = indices[0];
      highest = indices[indices.size() - 1];
    });
    ctx.emit(label, yoke::make<Tally>(1, ctx.index(), indices.size(), lowest, highest));
  }));
}

Classes find_classes(const Dataset<LabelledText>& examples) {
  return gather(examples.map([](auto ctx, auto example) {
    const auto& [label, text] = example;
    ctx.emit(label, yoke::make<Tally>(1, ctx.index(), 0, nothing.lowest_index, nothing.highest_index));
  }));
}

}  // namespace bayes

Confusion bayes_confusion(const Dataset<BayesPrediction>& predictions, const BayesModel& model) {
  using bayes::Outcome;
  auto outcome = [](auto ctx, auto prediction) {
    const auto& [label, predicted, probabilities] = prediction;
    if (label.size() > 0) ctx.emit(yoke::make<Outcome>(label, predicted), 1);
  };
  const auto numbers = bayes::class_numbers(model.classes);
  Confusion confusion;
  predictions.map(outcome).reduce_by_key<Outcome>(yoke::sum<std::int64_t>).for_each([&](const auto& counted) {
    const auto known = numbers.find(bayes::key_of(counted.key.label));
    const int actual = known == numbers.end() ? static_cast<int>(model.classes.size()) : known->second;
    confusion.counts[{actual, counted.key.predicted}] += counted.value;
    confusion.labelled += counted.value;
    if (actual == counted.key.predicted) confusion.correct += counted.value;
  });
  return confusion;
}

}  // namespace yoke
