#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "analysis/diagnostics/tables.hpp"
#include "analysis/distance/convex.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::diagnostics {

/// Everything that the diagnostics ask of the particles themselves, on the processor that holds
/// them. Only small results come back to the host. Every sum is for a total mass of 1.
class Statistics {
 public:
  Statistics() = default;
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;
  virtual ~Statistics() = default;

  /// The cloud that the other calls refer to.
  virtual void load(const CloudView& cloud) = 0;
  /// The count of equal weights that would sample as well: (sum w)^2 / sum w^2.
  [[nodiscard]] virtual double effective_size() const = 0;
  /// A copy on the host.
  virtual Cloud download() = 0;

  virtual std::array<double, 2> mean_and_variance(std::size_t coordinate) = 0;
  /// The means of the cosine and sine of a coordinate in [0, period].
  virtual std::array<double, 2> first_harmonic(std::size_t coordinate, double period) = 0;
  /// The (dim, dim) mean products of the coordinates less `centre`.
  virtual std::vector<double> second_moments(std::span<const double> centre) = 0;
  /// See statistics::PanelTerms.
  virtual std::vector<double> panel_sums(std::span<const Partition> axes, Domain::Kind kind) = 0;
  /// See statistics::BinTerms.
  virtual std::vector<double> bin_sums(std::span<const Partition> axes, Domain::Kind kind) = 0;

  /// Sorts a cloud with one axis; on the unit circle of the plane, by angle.
  virtual void sort() = 0;
  /// Sorts the values of `direction` . x + `offset`.
  virtual void sort_along(std::span<const double> direction, double offset) = 0;
  /// Sorts a coordinate, and gives its least and greatest value.
  virtual std::pair<double, double> range(std::size_t coordinate) = 0;

  /// The rest refer to the last sort.
  virtual std::vector<double> quantiles(std::span<const double> probabilities) = 0;
  virtual std::vector<double> masses_below(std::span<const double> positions) = 0;
  /// The integral of |cloud's F - table's F - level|, as a function of `level`.
  virtual transport::Tangent absolute_cost(const LineTable& table, double level) = 0;
  /// The mean squared distance from the cloud's quantile u to the table's quantile u + `shift`.
  virtual double square_cost(const LineTable& table, double shift) = 0;
};

/// The results do not depend on `threads`.
std::unique_ptr<Statistics> cpu_statistics(int threads);

// These two are defined only in a build with CUDA.

/// For clouds on the device that holds `device_pointer`.
std::unique_ptr<Statistics> gpu_statistics(const void* device_pointer);
/// Copies a cloud from its GPU into `memory`.
CloudView copy_to_host(const CloudView& cloud, std::vector<double>& memory);

}  // namespace saddlefield::diagnostics
