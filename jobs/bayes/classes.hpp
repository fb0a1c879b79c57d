#pragma once

// From labels, as they are spelt, to classes.

#include <cstdint>
#include <string>
#include <vector>

#include "yoke/jobs/bayes.hpp"
#include "yoke/lookup.hpp"
#include "yoke/structs.hpp"

namespace yoke::bayes {

/// What some examples hold.
struct Tally {
  std::int64_t rows;
  std::int64_t first_row;
  std::int64_t values;
  int lowest_index;
  int highest_index;
};

template <class Spellings, class Numbers>
struct ClassesView {
  Spellings spellings;
  Numbers numbers;

  /// The class of a training example.
  auto of(const auto& ctx, const auto& example) const {
    const auto& [label, content] = example;
    return numbers[spellings.find(ctx, label)];
  }
};

/// The classes of a training set.
struct Classes {
  std::vector<std::string> names;
  std::vector<std::int64_t> rows;
  Tally total;
  Lookup<Text> spellings;
  /// The class of each spelling.
  std::vector<int> numbers;

  auto view(const auto& share) const {
    return ClassesView<decltype(share(spellings)), decltype(share(numbers))>{share(spellings), share(numbers)};
  }
};

/// Both throw InputError if there are no examples, or too many classes, or a label is missing.
Classes find_classes(const Dataset<LabelledRow>& examples);
Classes find_classes(const Dataset<LabelledText>& examples);

}  // namespace yoke::bayes
