#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/densities.hpp"
#include "analysis/diagnostics/estimator.hpp"
#include "analysis/diagnostics/landscape.hpp"

namespace saddlefield::diagnostics {
namespace {

constexpr std::size_t kCellsPerPeak = 256;
/// A smaller mass is not trusted to a difference of the distribution function.
constexpr double kSmallMass = 1e-7;

/// With so many cells to the width of a peak, the table moves W1 by about 1e-6 of that width.
LineTable tabulate(const meanfield::GibbsLaw& law) {
  const meanfield::LineLaw line(law);
  const double peaks = (line.high() - line.low()) * std::sqrt(survey(law).information);
  const auto cells = kCellsPerPeak * static_cast<std::size_t>(std::clamp(peaks, 8.0, 1024.0));
  return {line.low(), line.high(),
          distribution_at(line, even_edges(line.low(), line.high(), cells))};
}

/// The cloud's quantiles that cut it into the bins of the KL estimate, from 0 to 1: about
/// 2 n^(1/3) equal parts, with the outer two cut again towards the tails.
std::vector<double> bin_probabilities(std::size_t n) {
  const auto count = static_cast<double>(n);
  const double parts = std::clamp(std::min(2 * std::cbrt(count), count / 8), 2.0, 256.0);
  std::vector<double> cuts = even_edges(0.0, 1.0, static_cast<std::size_t>(parts));
  for (double tail = cuts[1] / 4; tail * count >= 8 && tail > 1e-4; tail /= 4) {
    cuts.insert(cuts.end(), {tail, 1 - tail});
  }
  std::ranges::sort(cuts);
  return cuts;
}

class LineEstimator final : public Estimator {
 public:
  LineEstimator(GridTarget target, std::size_t n, Wanted wanted)
      : target_(std::move(target)),
        wanted_(wanted),
        table_(tabulate(target_.law)),
        view_(table_.view()),
        periodic_(target_.law.grid.axes()[0].ends() == meanfield::Axis::Ends::kPeriodic),
        cuts_(bin_probabilities(n)) {
    const std::size_t posts = std::clamp<std::size_t>(n / 32, 64, 1024);
    for (std::size_t k = 0; k < posts && periodic_; ++k) {
      posts_.push_back(view_.length * (static_cast<double>(k) + 0.5) / static_cast<double>(posts));
    }
    const std::string table = fmt::format("to the equilibrium, tabulated on {} cells of the {}",
                                          table_.masses().size(), periodic_ ? "circle" : "line");
    method.w1 = "exact W1 from the sorted particles " + table;
    method.w2 = periodic_
                    ? "W2 of the monotone plan from the sorted particles " + table +
                          fmt::format(", cut where {} points balance: just above the least", posts)
                    : "exact W2 from the sorted particles " + table;
    method.kl = fmt::format(
        "KL over {} bins at the cloud's own quantiles: binning lowers it, and sampling raises it "
        "by the floor",
        cuts_.size() - 1);
    floor.kl = static_cast<double>(cuts_.size() - 2) / (2 * static_cast<double>(n));
    if (wanted.w1 || wanted.w2) {
      const transport::Wasserstein floors = sampling_floors(table_, n, periodic_);
      floor.w1 = floors.w1;
      floor.w2 = floors.w2;
    }
    const double per_particle = 10 + (wanted.w1 ? (periodic_ ? 5 : 1) : 0) + (wanted.w2 ? 6 : 0);
    // The root counts the look-ups in the table, which neighbours share only in a large cloud.
    seconds =
        1e-9 * per_particle * static_cast<double>(n) + (periodic_ ? 3e-6 : 1e-6) * std::sqrt(n);
  }

  void read(Statistics& cloud, Readings& readings) const override {
    cloud.sort();
    if (wanted_.needs_kl()) readings.kl = divergence(cloud);
    if (!periodic_) {
      if (wanted_.w1) readings.w1 = cloud.absolute_cost(table_, 0).value;
      if (wanted_.w2) readings.w2 = std::sqrt(cloud.square_cost(table_, 0));
      return;
    }
    if (!wanted_.w1 && !wanted_.w2) return;

    // W1 on a circle is least at the median of the distribution functions' difference.
    const std::vector<double> below = cloud.masses_below(posts_);
    std::vector<double> levels(below.size());
    for (std::size_t k = 0; k < levels.size(); ++k) {
      levels[k] = below[k] - view_.distribution(posts_[k]).value;
    }
    const auto middle = levels.begin() + std::ssize(levels) / 2;
    std::ranges::nth_element(levels, middle);
    const auto [lowest, highest] = std::ranges::minmax(levels);
    const double step = std::max(highest - lowest, 1e-9) / static_cast<double>(levels.size());
    if (wanted_.w1) {
      const auto cost = [&](double level) { return cloud.absolute_cost(table_, level); };
      // The table itself is right to about 1e-6 of a peak's width, so no more is asked here.
      const double rough_w1 = (highest - lowest) * view_.length / 4 + view_.width;
      const double tolerance = std::min(1e-4, 2e-6 * kCellsPerPeak * view_.width / rough_w1);
      readings.w1 = transport::minimise_convex(cost, *middle, step, tolerance).value;
    }
    if (wanted_.w2) {
      readings.w2 = std::sqrt(cloud.square_cost(table_, balanced_shift(below, -highest, -lowest)));
    }
  }

 private:
  /// W2 on a circle is least at the shift whose plan moves the points of the circle by 0 on
  /// average. The cost's excess is at most the bracket's width times the slope across it.
  [[nodiscard]] double balanced_shift(const std::vector<double>& below, double low,
                                      double high) const {
    double move_low = -view_.length;
    double move_high = view_.length;
    const auto count = static_cast<double>(posts_.size());
    for (int halvings = 0; halvings < 50; ++halvings) {
      const double shift = (low + high) / 2;
      double move = 0;
      double cost = 0;
      for (std::size_t k = 0; k < posts_.size(); ++k) {
        const double gap = view_.unrolled_quantile(below[k] + shift).value - posts_[k];
        move += gap / count;
        cost += (below[k] - (k == 0 ? below.back() - 1 : below[k - 1])) * gap * gap;
      }
      (move < 0 ? low : high) = shift;
      (move < 0 ? move_low : move_high) = move;
      if ((high - low) * (move_high - move_low) * view_.length <= 1e-3 * cost) break;
    }
    return (low + high) / 2;
  }

  /// Bins end on the table's edges, continued past its window. A cell that holds two quantiles is
  /// a bin of its own, at an end with an empty bin beyond it, so that identical particles read as
  /// one full cell.
  [[nodiscard]] double divergence(Statistics& cloud) const {
    std::vector<double> cells = cloud.quantiles(cuts_);
    for (double& cell : cells) {
      cell = std::floor((cell - view_.origin) * view_.cells_per_length);
      if (!target_.law.grid.is_window()) cell = std::clamp(cell, 0.0, view_.masses.count - 1.0);
    }
    std::vector<double> edges{cells.front()};
    if (cells[1] == cells[0]) edges.push_back(cells[0]);
    for (std::size_t k = 1; k < cells.size(); ++k) {
      const bool full = cells[k] == cells[k - 1];
      const double edge = full || k + 1 == cells.size() ? cells[k] + 1 : cells[k];
      if (edge > edges.back()) edges.push_back(edge);
    }
    if (cells.back() == cells[cells.size() - 2]) edges.push_back(edges.back());
    for (double& edge : edges) edge = view_.origin + edge * view_.width;
    std::vector<double> below = cloud.masses_below(edges);
    for (std::size_t k = 0; k < edges.size(); ++k) {
      if (edges[k] == edges.front()) below[k] = 0;
      if (edges[k] == edges.back()) below[k] = 1;
    }

    double sum = 0;
    for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
      const double share = below[bin + 1] - below[bin];
      if (share <= 0) continue;
      const auto target_below = [&](std::size_t k) {
        return view_.distribution(edges[k] - view_.origin).value;
      };
      // The outer bins reach to the ends of the domain.
      const double mass = (bin + 2 == edges.size() ? 1 : target_below(bin + 1)) -
                          (bin == 0 ? 0 : target_below(bin));
      const bool remote = mass < kSmallMass;
      sum += share * (std::log(share) -
                      (remote ? log_small_mass(edges[bin], edges[bin + 1]) : std::log(mass)));
    }
    return std::max(0.0, sum);
  }

  /// Takes the log density as linear on each eighth of the interval.
  [[nodiscard]] double log_small_mass(double low, double high) const {
    constexpr std::size_t kPieces = 8;
    const std::vector<double> logs = target_.log_density(
        meanfield::lattice_points(target_.law.grid.domain(), {even_edges(low, high, kPieces)}));
    const double top = std::ranges::max(logs);
    double sum = 0;
    for (std::size_t k = 0; k < kPieces; ++k) {
      const double fall = std::abs(logs[k + 1] - logs[k]) + 1e-12;
      sum += std::exp(std::max(logs[k], logs[k + 1]) - top) * -std::expm1(-fall) / fall;
    }
    const double result = top + std::log(sum * (high - low) / kPieces);
    return std::isnan(result) ? -INFINITY : result;
  }

  GridTarget target_;
  Wanted wanted_;
  LineTable table_;
  statistics::LineTable view_;
  bool periodic_;
  std::vector<double> cuts_;
  /// Evenly spaced on a circle, where they guide the search for the cut.
  std::vector<double> posts_;
};

}  // namespace

std::unique_ptr<Estimator> line_estimator(GridTarget target, std::size_t n, Wanted wanted) {
  return std::make_unique<LineEstimator>(std::move(target), n, wanted);
}

}  // namespace saddlefield::diagnostics
