#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analysis/meanfield/solver.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::meanfield {

/// Everything that a flow needs, beside its experiment and options, to go on to the same bytes.
using FlowState = std::map<std::string, Array>;

struct FlowOptions {
  /// The error allowed in a step, and in the grid, in total variation.
  /// 0: 1e-5, or 1e-4 if a player has two dimensions.
  double tolerance = 0;
};

/// The equation of infinitely many particles. It chooses its own grids and time steps; the
/// experiment's dt, counts, seed and algorithm play no part.
///
/// The bytes at a time do not depend on the earlier calls of `advance_to`.
class Flow {
 public:
  /// Throws InputError if a player has no grid or beta is infinite. A game with no equilibrium
  /// still flows.
  explicit Flow(const Experiment& experiment, const FlowOptions& options = {});
  /// Goes on from `state`, which `save` gave for the same domains. With other parameters, beta, eta
  /// or tolerance, this is a warm start. Throws InputError for a damaged state.
  Flow(const Experiment& experiment, const FlowState& state, const FlowOptions& options = {});
  Flow(Flow&&) noexcept;
  Flow& operator=(Flow&&) noexcept;
  ~Flow();

  /// Requires `time` >= time(). `stop`, if given, is polled between steps; once it returns true the
  /// flow rests at some earlier time, and the result is false. Throws NumericalError if the
  /// densities outgrow the grids, and the flow then rests at its last good step.
  bool advance_to(double time, const std::function<bool()>& stop = {});
  /// Calls the present moment time 0, as a warm start wants.
  void restart_clock();

  [[nodiscard]] double time() const;
  /// The steps that the error control has completed before `time`.
  [[nodiscard]] std::uint64_t steps() const;
  [[nodiscard]] double tolerance() const;
  /// Beta at `time`.
  [[nodiscard]] double beta() const;

  /// These refer to the present grids, and are valid until the flow next advances.
  [[nodiscard]] const Law& law(Side side) const;
  [[nodiscard]] const PayoffOperator& payoff() const;
  /// The equilibrium on the present grids, which the flow leaves exactly fixed. Null if there is
  /// none, it is out of reach, or beta changes with time; `why_no_equilibrium` says which.
  [[nodiscard]] const GridEquilibrium* equilibrium() const;
  [[nodiscard]] const std::string& why_no_equilibrium() const;

  [[nodiscard]] const formula::Game& game() const;
  /// What a reader of the results should know, such as the smoothing of a start at a point.
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] FlowState save() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saddlefield::meanfield
