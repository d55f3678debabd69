#pragma once

#include <optional>
#include <string>

#include "formula/scalar.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::meanfield {

/// Beta or eta: a constant, or a formula of time.
class RateSchedule {
 public:
  RateSchedule(const Experiment& experiment, const Schedule& schedule, const std::string& key);

  [[nodiscard]] bool is_constant() const { return !formula_ || formula_->is_constant(); }
  /// Throws InputError unless the value is positive and finite.
  [[nodiscard]] double at(double time) const;
  /// Gives `fallback` instead: a step may look past the end of the run, where the formula need not
  /// make sense.
  [[nodiscard]] double ahead(double time, double fallback) const;

 private:
  std::string place_;
  double first_;
  std::optional<formula::TimeFormula> formula_;
};

}  // namespace saddlefield::meanfield
