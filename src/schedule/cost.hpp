#pragma once

#include <algorithm>

namespace yoke {

/// A weighted mean that forgets: ten observations on, an old one counts a third as much.
struct Estimate {
  double mean = 0;
  /// 0 while `mean` is only a guess.
  double weight = 0;

  void add(double value, double own_weight) {
    weight = 0.9 * weight + own_weight;
    mean += (value - mean) * own_weight / weight;
  }
};

/// The seconds that one kind of job takes on one device.
struct Cost {
  /// For each job: tracing, sending broadcasts and checking a sample.
  double setup = 0;
  /// For each part of a split.
  double fixed = 0;
  /// For each record that the device holds already, and for each that must be sent to it.
  Estimate held = {};
  Estimate sent = {};
  /// The host cores that feeding it takes while it works.
  Estimate feeding = {};

  bool is_measured() const { return held.weight > 0 || sent.weight > 0; }
  /// 0 if there is not even a guess.
  double per_record(bool is_held) const { return is_held ? held.mean : std::max(sent.mean, held.mean); }
};

}  // namespace yoke
