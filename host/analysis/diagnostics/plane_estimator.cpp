#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/plane_bins.hpp"
#include "analysis/diagnostics/resampler.hpp"

namespace saddlefield::diagnostics {
namespace {

/// About 2 sqrt(n) bins in all: transport between them then costs about as much as binning.
std::size_t bins_per_axis(std::size_t n) {
  return static_cast<std::size_t>(std::clamp(1.4 * std::pow(n, 0.25), 6.0, 24.0));
}

class PlaneEstimator final : public Estimator {
 public:
  PlaneEstimator(GridTarget target, std::size_t n, Wanted wanted)
      : target_(std::move(target)), wanted_(wanted), bins_(target_.law, bins_per_axis(n)) {
    std::vector<double> density = bins_.at_points(target_.law.log_density);
    for (double& value : density) value = std::exp(value);
    const std::vector<double> masses = bins_.masses_of(std::move(density));
    target_sums_ = bins_.sums_of(masses);
    target_centres_ = bins_.centres(target_sums_);

    const std::string bins = fmt::format("{0} x {0} bins", bins_per_axis(n));
    const std::string between =
        " between the cloud and the equilibrium, each gathered to its own centres of mass in " +
        bins + ": differences inside a bin are not seen";
    method.w1 = "exact W1" + between;
    method.w2 = "exact W2" + between;
    method.kl = "KL over " + bins + ": binning lowers it, and sampling raises it by the floor";

    const int draws = bins_.size() > 200 ? 4 : 10;
    Resampler resample;
    for (int draw = 0; draw < draws; ++draw) {
      Readings drawn;
      measure(bins_.sums_of(resample(masses, n)), drawn);
      floor.w1 += drawn.w1 / draws;
      floor.w2 += drawn.w2 / draws;
      floor.kl += drawn.kl / draws;
    }
    const bool sphere = target_.law.grid.domain().kind == Domain::Kind::kSphere;
    const double transports = (wanted.w1 ? 1 : 0) + (wanted.w2 ? 1 : 0);
    seconds = (sphere ? 5e-8 : 7e-9) * static_cast<double>(n) +
              transports * (sphere ? 2 : 1) * 1e-6 * std::pow(bins_.size(), 1.4);
  }

  void read(Statistics& cloud, Readings& readings) const override {
    measure(cloud.bin_sums(bins_.axes(), target_.law.grid.domain().kind), readings);
  }

 private:
  void measure(const std::vector<double>& sums, Readings& readings) const {
    const Cloud centres = bins_.centres(sums);
    bins_.compare(centres, target_centres_, wanted_, readings);
    if (wanted_.needs_kl()) readings.kl = divergence(sums, centres);
  }

  /// Where the cloud far outweighs the equilibrium, the bin's mass may sit in a corner that the
  /// cloud is not in, or the cloud beyond the window. The density at the cloud's centre then
  /// counts.
  [[nodiscard]] double divergence(const std::vector<double>& sums, const Cloud& centres) const {
    constexpr std::size_t kWidth = statistics::BinTerms::kWidth;
    const std::vector<double> logs = target_.log_density(centres.coordinates);
    double sum = 0;
    for (std::size_t bin = 0, filled = 0; filled < centres.size(); ++bin) {
      const double share = sums[bin * kWidth];
      if (share != centres.weights[filled]) continue;
      const double whole = std::log(target_sums_[bin * kWidth]);
      const double local = logs[filled++] + std::log(bins_.volume(bin));
      const bool remote = share > 100 * std::exp(whole) || local < whole - 20;
      sum += share * (std::log(share) - (remote && !std::isnan(local) ? local : whole));
    }
    return std::max(0.0, sum);
  }

  GridTarget target_;
  Wanted wanted_;
  PlaneBins bins_;
  std::vector<double> target_sums_;
  Cloud target_centres_;
};

}  // namespace

std::unique_ptr<Estimator> plane_estimator(GridTarget target, std::size_t n, Wanted wanted) {
  return std::make_unique<PlaneEstimator>(std::move(target), n, wanted);
}

}  // namespace saddlefield::diagnostics
