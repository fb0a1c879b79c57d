// A class's score is its log prior plus the log likelihood of each feature. The highest wins.

#include "features.hpp"
#include "terms.hpp"
#include "yoke/linear.hpp"

namespace yoke {
namespace bayes {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();

// These two add the terms of a feature with some value, less what `base` holds for its absence.

constexpr auto add_binary = [](const auto& /*ctx*/, const auto& terms, const auto& place, const auto& /*value*/,
                               const auto& /*is_apart*/,
                               auto& scores) { yoke::add_scaled(scores, 1.0, terms.weights[place]); };

constexpr auto add_normal = [](const auto& ctx, const auto& terms, const auto& place, const auto& value,
                               const auto& is_apart, auto& scores) {
  const auto weights = terms.weights[place];
  const auto means = terms.means[place];
  const auto refund = yoke::select(is_apart, 0.0, 1.0);
  for (auto c : ctx.range(scores.size())) {
    const auto deviation = value - means[c];
    scores[c] += (refund * means[c] * means[c] - deviation * deviation) * weights[c];
  }
};

/// Adds the terms of each feature in turn, and those of the absent features that are apart.
void add_in_turn(const auto& ctx, const auto& example, const auto& features, const auto& terms, const auto& add,
                 auto& scores) {
  const auto stored = terms.apart[terms.apart.size() - 1];
  auto next = ctx.var(0);
  auto add_absent_before = [&](const auto& place) {
    for ([[maybe_unused]] auto step : ctx.repeat()) {
      if (terms.apart[next] >= place) break;
      yoke::add_scaled(scores, 1.0, terms.if_absent[next++]);
    }
  };
  features.for_each(ctx, example, [&](const auto& place, const auto& value) {
    ctx.when((value > 0) | (terms.is_binary == 0), [&] {
      auto is_apart = ctx.var(false);
      ctx.when((terms.apart[next] <= place) & (place < stored), [&] {
        add_absent_before(place);
        is_apart = terms.apart[next] == place;
        next += yoke::cast<int>(is_apart);
      });
      add(ctx, terms, place, value, is_apart, scores);
    });
  });
  add_absent_before(stored);
}

// Unless a model is Gaussian or has features apart, scores are linear in a sparse vector. These two make it of an
// example, and give the index of the first place.

constexpr auto by_places = [](const auto& ctx, const auto& example, const auto& features, const auto& is_binary) {
  auto entries = [&](const auto& visit) {
    features.for_each(ctx, example, [&](const auto& place, const auto& value) {
      ctx.when((value > 0) | (is_binary == 0), [&] { visit(place, yoke::select(is_binary != 0, 1.0, value)); });
    });
  };
  return std::pair(entries, 0);
};

/// For counts, of which every feature is stored.
constexpr auto as_given = [](const auto& /*ctx*/, const auto& example, const auto& features,
                             const auto& /*is_binary*/) {
  return std::pair(yoke::field(example, &LabelledRow::features), features.first);
};

/// The first of the highest scores. One that is not a number counts as impossible.
auto likeliest(const auto& ctx, auto& scores) {
  auto best = ctx.var(0);
  for (auto c : ctx.range(scores.size())) {
    scores[c] = yoke::max(impossible, scores[c]);
    best = yoke::select(scores[c] > scores[best], c, best);
  }
  return best;
}

/// Turns scores into probabilities. Infinite scores share all of it.
void normalise(const auto& ctx, const auto& highest, auto& scores) {
  auto total = ctx.var(0.0);
  for (auto c : ctx.range(scores.size())) {
    scores[c] = yoke::select(scores[c] == highest, 1.0, yoke::exp(scores[c] - highest));
    total += scores[c];
  }
  for (auto c : ctx.range(scores.size())) scores[c] /= total;
}

/// `add_features(ctx, example, features, terms, scores)` adds all but the base.
Dataset<BayesPrediction> from_all_scores(const auto& examples, const auto& features, const Terms& model_terms,
                                         bool with_probabilities, const auto& add_features) {
  auto predict = [add_features, with_probabilities](auto ctx, auto example, auto features_of, auto terms) {
    auto scores = ctx.array(terms.weights.columns(), 0.0);
    add_features(ctx, example, features_of, terms, scores);
    yoke::add_scaled(scores, 1.0, terms.base);  // last, so that ties round as in scikit-learn
    auto best = bayes::likeliest(ctx, scores);
    ctx.when(scores[best] == impossible, [&] {
      for (auto c : ctx.range(scores.size())) scores[c] = terms.log_priors[c];
      best = bayes::likeliest(ctx, scores);
    });
    // Compiled in, so that labels alone need no exp, which a device without double lacks.
    if (with_probabilities) bayes::normalise(ctx, ctx.var(scores[best]), scores);
    const auto& [label, content] = example;
    ctx.emit(yoke::make<BayesPrediction>(label, best, scores.slice(0, with_probabilities ? scores.size() : 0)));
  };
  return examples.map(predict, broadcast(features), broadcast(model_terms)).template to_dataset<BayesPrediction>();
}

/// Labels alone need not be scored exactly, unless they are close.
Dataset<BayesPrediction> from_highest_scores(const auto& examples, const auto& features, Terms terms,
                                             const auto& vector_of) {
  auto predict = [vector_of](auto ctx, auto example, auto features_of, auto classifier, auto is_binary,
                             auto commonest) {
    const auto [x, first] = vector_of(ctx, example, features_of, is_binary);
    const auto best = yoke::highest_score(ctx, x, classifier, first);
    const auto& [label, content] = example;
    ctx.emit(
        yoke::make<BayesPrediction>(label, yoke::select(best < 0, commonest, best), classifier.biases.slice(0, 0)));
  };
  const int commonest = static_cast<int>(std::ranges::max_element(terms.log_priors) - terms.log_priors.begin());
  const LinearClassifier classifier(examples.engine(), std::move(terms.weights), std::move(terms.base));
  return examples
      .map(predict, broadcast(features), broadcast(classifier), broadcast(terms.is_binary), broadcast(commonest))
      .template to_dataset<BayesPrediction>();
}

Dataset<BayesPrediction> classify(const auto& examples, const auto& features, const BayesModel& model,
                                  bool with_probabilities) {
  Terms model_terms(examples.engine(), model);
  auto by = [&](const auto& add_features) {
    return from_all_scores(examples, features, model_terms, with_probabilities, add_features);
  };
  auto in_turn_by = [&](const auto& add) {
    return by([add](const auto& ctx, const auto& example, const auto& features_of, const auto& terms, auto& scores) {
      bayes::add_in_turn(ctx, example, features_of, terms, add, scores);
    });
  };
  if (model.kind == BayesKind::Gaussian) return in_turn_by(add_normal);
  if (model_terms.if_absent.rows() > 0) return in_turn_by(add_binary);

  auto linear_in = [&](const auto& vector_of) {
    if (!with_probabilities) return from_highest_scores(examples, features, std::move(model_terms), vector_of);
    return by(
        [vector_of](const auto& ctx, const auto& example, const auto& features_of, const auto& terms, auto& scores) {
          const auto [x, first] = vector_of(ctx, example, features_of, terms.is_binary);
          yoke::add_product(ctx, scores, x, terms.weights, first);
        });
  };
  if constexpr (std::is_same_v<decltype(features), const RowFeatures&>) {
    if (takes_counts(model.kind) && model.statistics.rows() == model.feature_count) return linear_in(as_given);
  }
  return linear_in(by_places);
}

}  // namespace
}  // namespace bayes

Dataset<BayesPrediction> bayes_predict(const Dataset<LabelledRow>& examples, const BayesModel& model,
                                       bool with_probabilities) {
  if (model.input.kind == LabelledKind::Text) throw UsageError("the model was trained on texts, so give it texts");
  return bayes::classify(examples, bayes::RowFeatures(model, model.statistics.rows()), model, with_probabilities);
}

Dataset<BayesPrediction> bayes_predict(const Dataset<LabelledText>& examples, const BayesModel& model,
                                       bool with_probabilities) {
  if (model.input.kind != LabelledKind::Text) throw UsageError("the model was trained on numbers, so give it rows");
  return bayes::classify(examples, bayes::WordFeatures(model), model, with_probabilities);
}

}  // namespace yoke
