#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/diagnostics/columns.hpp"
#include "analysis/diagnostics/verdict.hpp"
#include "io/stored_run.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::meanfield {
class Flow;
}

namespace saddlefield::diagnostics {

/// Turns a flow's densities into rows with the columns of a particle run, less the floors.
class FlowObserver {
 public:
  /// Throws as Observer does.
  FlowObserver(const Experiment& experiment, const meanfield::Flow& flow);
  FlowObserver(FlowObserver&&) noexcept;
  FlowObserver& operator=(FlowObserver&&) noexcept;
  ~FlowObserver();

  [[nodiscard]] const Columns& columns() const;
  /// Whether a row takes far longer than a step of the flow.
  [[nodiscard]] bool is_costly() const;
  /// One value a column.
  [[nodiscard]] std::vector<double> row(std::uint64_t step, double time,
                                        const meanfield::Flow& flow);
  [[nodiscard]] std::optional<io::GridLaw> equilibrium(Side side) const;
  /// For `judge`.
  [[nodiscard]] Setting setting() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saddlefield::diagnostics
