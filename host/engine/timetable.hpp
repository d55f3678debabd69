#pragma once

#include <array>
#include <optional>
#include <string>

#include "formula/scalar.hpp"
#include "kernels/common/layout.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::engine {

inline bool takes_trial_steps(Algorithm algorithm) {
  return algorithm == Algorithm::kExtragradient || algorithm == Algorithm::kMirrorProx;
}

/// The side that answers the other in alternating updates: the faster at the start.
inline int inner_side(const Dynamics& dynamics) { return dynamics.eta.value >= 1 ? 1 : 0; }

/// beta, eta and dt along a run, and the coefficients of each step.
class Timetable {
 public:
  /// `chosen_dt` is used where the experiment gives none.
  Timetable(const Experiment& experiment, double chosen_dt);

  /// Whether steps differ from each other.
  [[nodiscard]] bool varies() const;
  [[nodiscard]] const Dynamics& dynamics() const { return dynamics_; }
  [[nodiscard]] double dt(double time) const { return dt_(time); }
  /// The time that one move of each player covers, for each unit of dt.
  [[nodiscard]] std::array<double, 2> rates(double time) const;
  [[nodiscard]] kernels::Pace pace(double time) const;
  /// The time at the end of a step that begins at `time`.
  [[nodiscard]] double time_after(std::uint64_t step, double time) const;
  /// The time after `steps` steps, when dt is constant.
  [[nodiscard]] double time_at(std::uint64_t steps) const {
    return static_cast<double>(steps) * dt_(0);
  }
  [[nodiscard]] std::uint64_t total_steps() const;

 private:
  /// A positive number or formula. Throws InputError at a time where it is not.
  struct Curve {
    Curve(const Experiment& experiment, const std::string& key, const Schedule& schedule);
    double operator()(double time) const;

    std::string place;
    double value;
    std::optional<formula::TimeFormula> formula;
    bool may_be_infinite = false;
    bool may_be_zero = false;
  };

  Dynamics dynamics_;
  Curve beta_;
  Curve eta_;
  Curve dt_;
};

}  // namespace saddlefield::engine
