// A class's score is its log prior plus the log likelihood of each feature. The highest wins.

#include "features.hpp"
#include "terms.hpp"
#include "yoke/distance.hpp"

namespace yoke {
namespace bayes {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();

// These two add the terms of a feature with some value, less what `base` holds for its absence.

constexpr auto add_linear = [](const auto& /*ctx*/, const auto& terms, const auto& place, const auto& value,
                               const auto& /*is_apart*/, auto& scores) {
  yoke::add_scaled(scores, yoke::select(terms.is_binary != 0, 1.0, value), terms.weights[place]);
};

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

void score(const auto& ctx, const auto& example, const auto& features, const auto& terms, const auto& add,
           auto& scores) {
  const auto stored = terms.weights.rows() - 1;
  auto next = ctx.var(0);
  auto add_absent_before = [&](const auto& place) {
    for ([[maybe_unused]] auto step : ctx.repeat()) {
      if (terms.apart[next] >= place) break;
      yoke::add_scaled(scores, 1.0, terms.if_absent[next++]);
    }
  };
  features.foresee(ctx, example, [&](const auto& place) { ctx.prefetch(terms.weights[place]); });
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
  yoke::add_scaled(scores, 1.0, terms.base);  // last, so that ties round as in scikit-learn
}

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

Dataset<BayesPrediction> classify(const auto& examples, const auto& features, const BayesModel& model,
                                  bool with_probabilities) {
  const Terms model_terms(model);
  auto by = [&](const auto& add) {
    auto predict = [add, with_probabilities](auto ctx, auto example, auto features_of, auto terms) {
      auto scores = ctx.array(terms.weights.columns(), 0.0);
      bayes::score(ctx, example, features_of, terms, add, scores);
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
  };
  return model.kind == BayesKind::Gaussian ? by(add_normal) : by(add_linear);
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
