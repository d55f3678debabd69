#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/diagnostics/columns.hpp"
#include "analysis/diagnostics/estimator.hpp"
#include "analysis/diagnostics/verdict.hpp"
#include "io/stored_run.hpp"

namespace saddlefield::diagnostics {

/// Reads `output.diagnostics`. Throws InputError for a name that it does not know.
Wanted wanted_by(const Experiment& experiment);

/// The circular mean in [0, period) and the circular variance, from the mean cosine and sine.
std::array<double, 2> circular_moments(std::array<double, 2> harmonic, double period);

io::GridLaw to_grid_law(const meanfield::Law& law);

/// What is known of one player in one replica.
struct PlayerValues {
  std::vector<std::array<double, 2>> moments;  ///< The mean and variance of each coordinate.
  double effective_size = 0;
  Readings readings;
  Readings floors;
};

struct ReplicaValues {
  meanfield::Pair<PlayerValues> players;
  std::vector<double> observables;
};

/// Which readings the estimators offer.
struct Offered {
  meanfield::Pair<PerMeasure<std::string>> methods;
  bool weighted = false;  ///< The particles carry weights.
  bool sampling_floors = false;
  bool gap_floor = false;
  bool escapes = false;  ///< The payoff does not confine a player, so there is no gap.
  /// Why there is no equilibrium to compare with; empty if there is.
  std::string why_no_distances;
};

/// The columns of a run or a flow, and how its values fill them.
class Layout {
 public:
  /// Throws InputError if an `observe` name is taken.
  Layout(const Experiment& experiment, std::size_t replicas, Wanted wanted, const Offered& offered);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] std::vector<double> row(std::uint64_t step, double time,
                                        std::span<const ReplicaValues> replicas) const;
  /// With all that the experiment and the columns say; the players' counts and scales are 0.
  [[nodiscard]] const Setting& setting() const { return setting_; }

 private:
  using Getter = std::function<double(const ReplicaValues&)>;
  using ReadingGetter = std::function<double(const Readings& x, const Readings& y)>;
  struct Source {
    enum class Over : std::uint8_t { kMean, kError, kFirst };
    Getter get;
    Over over = Over::kMean;
    double period = 0;  ///< Positive for an angle.
  };

  void add_column(const std::string& name, const std::string& estimator, Source source);
  /// With replicas, also its standard error and, for a `signal` of the verdict, its first value.
  void add_quantity(const std::string& name, const std::string& estimator, const Getter& get,
                    bool signal, double period = 0);
  void add_measure(const std::string& name, const std::string& estimator, const ReadingGetter& get,
                   const std::string& floor_estimator);
  void add_moments(Side side, const Domain& domain);
  void add_distances(Wanted wanted, const Offered& offered);
  void add_errors(Wanted wanted, const Offered& offered, double beta);

  Columns columns_;
  std::vector<Source> sources_;
  Setting setting_;
};

/// The name of a moment's column, such as "mean_x" or "var_y_2". `moment` is "mean" or "var".
std::string moment_name(const Setting& setting, const std::string& moment, Side side,
                        std::size_t coordinate);

}  // namespace saddlefield::diagnostics
