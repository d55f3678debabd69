#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnostics/columns.hpp"
#include "io/csv.hpp"
#include "io/field.hpp"
#include "saddlefield/certificate.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::run {

/// Measures how far apart two coupled copies are, and how fast they approach.
class Separation {
 public:
  /// `document` may give a certificate's constants, which shape the concave metric. Otherwise they
  /// are estimated from the payoff, and where that fails the metric is the plain distance.
  Separation(const Experiment& experiment, const io::Field& document);

  /// distance_x, distance_y and metric, with their standard errors if there are replicas.
  [[nodiscard]] diagnostics::Columns columns() const;
  /// Replicas 2k and 2k + 1 of `simulation` are a pair.
  [[nodiscard]] std::vector<double> row(const Simulation& simulation) const;
  /// The cost model's figure.
  [[nodiscard]] double seconds_per_row() const;

  /// run.json's `coupling`, from the rows of a whole run. `merges` says whether pairs meet one by
  /// one, so that a small mean rests on few of them.
  [[nodiscard]] io::Value contraction(const io::Table& rows, bool merges) const;

 private:
  std::array<Domain, 2> domains_;
  std::array<std::size_t, 2> counts_;
  std::size_t replicas_;
  std::array<ConcaveMetric, 2> metrics_;
  double gamma_ = 1;
  std::string basis_ = "none";  ///< Where the constants came from: "given", "estimate" or "none".
  std::optional<double> certified_rate_;
};

}  // namespace saddlefield::run
