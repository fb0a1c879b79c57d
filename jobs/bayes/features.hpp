#pragma once

// An example's features as a model sees them. Broadcast, each kind has `for_each(ctx, example, visit)`, which calls
// `visit(place, value)` for values other than zero. A place is a row of the model's matrices. Unless the model takes
// counts, which add up in any order, stored places come once each and in rising order.

#include "places.hpp"
#include "tokeniser.hpp"
#include "yoke/jobs/bayes.hpp"
#include "yoke/lookup.hpp"
#include "yoke/structs.hpp"

namespace yoke::bayes {

template <class Listed, class Int>
struct RowFeaturesView {
  Listed listed;
  Int first;
  Int last;
  Int stored;

  void for_each(const auto& ctx, const auto& example, const auto& visit) const {
    const auto& [label, features] = example;
    const auto& [indices, values] = features;
    for (auto i : ctx.range(indices.size())) {
      const auto index = indices[i];
      const auto value = values[i];
      ctx.when((index >= first) & (index <= last) & (value != 0), [&] {
        auto place = ctx.var(index - first);
        ctx.when(listed.levels > 0, [&] {
          const auto found = listed.find(ctx, place);
          place = yoke::select(found < 0, stored, found);
        });
        visit(place, value);
      });
    }
  }
};

/// Features that are within the model's range but not stored share one place, after the last.
class RowFeatures {
 public:
  RowFeatures(const BayesModel& model, std::int64_t stored)
      : first_(model.first_feature),
        last_(static_cast<int>(model.first_feature + model.feature_count - 1)),
        stored_(static_cast<int>(model.indices.size())) {
    if (stored < model.feature_count) listed_ = {model.indices, first_, model.feature_count};
  }

  auto view(const auto& share) const {
    return RowFeaturesView<decltype(share(listed_)), decltype(share(first_))>{share(listed_), share(first_),
                                                                              share(last_), share(stored_)};
  }

 private:
  Places listed_;
  int first_;
  int last_;
  int stored_;
};

template <class Vocabulary, class Int>
struct WordFeaturesView {
  Vocabulary vocabulary;
  Int adds_up;

  void for_each(const auto& ctx, const auto& example, const auto& visit) const {
    const auto text = yoke::field(example, &LabelledText::text);
    ctx.when(
        adds_up != 0, [&] { for_each_place(ctx, text, 0, [&](const auto& place) { visit(place, ctx.var(1.0)); }); },
        [&] { for_each_distinct(ctx, text, visit); });
  }

  void for_each_place(const auto& ctx, const auto& text, const auto& lowest, const auto& visit) const {
    bayes::for_each_token(ctx, text, [&](const auto& word) {
      const auto place = vocabulary.find(ctx, word);
      ctx.when(place >= lowest, [&] { visit(place); });
    });
  }

  /// A kernel's arrays have a fixed size, so each round over the text counts the lowest places that are left.
  void for_each_distinct(const auto& ctx, const auto& text, const auto& visit) const {
    constexpr int round = 1024;
    auto places = ctx.array(round + 1, 0);
    auto counts = ctx.array(round + 1, 0);
    auto lowest = ctx.var(0);
    for ([[maybe_unused]] auto pass : ctx.repeat()) {
      auto size = ctx.var(0);
      for_each_place(ctx, text, lowest, [&](const auto& place) {
        const auto at = lower_bound(ctx, places, size, place);
        ctx.when((at == size) | (places[at] != place), [&] {
          for (auto moved : ctx.range(size - at)) {
            places[size - moved] = places[size - moved - 1];
            counts[size - moved] = counts[size - moved - 1];
          }
          places[at] = place;
          counts[at] = 0;
          size = yoke::min(size + 1, round);
        });
        ++counts[at];
      });
      for (auto i : ctx.range(size)) visit(ctx.var(places[i]), yoke::cast<double>(counts[i]));
      if (size < round) break;
      lowest = places[round - 1] + 1;
    }
  }

  static auto lower_bound(const auto& ctx, const auto& sorted, const auto& size, const auto& value) {
    auto low = ctx.var(0);
    auto high = ctx.var(size);
    for ([[maybe_unused]] auto step : ctx.repeat()) {
      if (low == high) break;
      const auto middle = (low + high) >> 1;
      const auto is_above = sorted[middle] < value;
      low = yoke::select(is_above, middle + 1, low);
      high = yoke::select(is_above, high, middle);
    }
    return low;
  }
};

class WordFeatures {
 public:
  explicit WordFeatures(const BayesModel& model) : adds_up_(takes_counts(model.kind)) {
    for (const std::string& word : model.vocabulary) vocabulary_.add(word);
  }

  auto view(const auto& share) const {
    return WordFeaturesView<decltype(share(vocabulary_)), decltype(share(adds_up_))>{share(vocabulary_),
                                                                                     share(adds_up_)};
  }

 private:
  Lookup<Text> vocabulary_;
  int adds_up_;
};

}  // namespace yoke::bayes
