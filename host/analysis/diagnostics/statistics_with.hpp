#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/statistics.hpp"

namespace saddlefield::diagnostics {

/// Statistics over one processor's loops: CpuLoops or statistics::ThrustLoops. These `reserve`
/// memory, `share` and `fetch` small arrays, sum and sort.
template <class Loops>
class StatisticsWith final : public Statistics {
 public:
  explicit StatisticsWith(Loops loops) : loops_(std::move(loops)) {}

  void load(const CloudView& view) override {
    cloud_ = {view.coordinates, view.weights, view.stride, static_cast<int>(view.dim)};
    n_ = view.n;
    total_ = effective_size_ = static_cast<double>(n_);
    if (view.weights == nullptr) return;
    const auto sums = loops_.sum(n_, statistics::WeightTerms{view.weights});
    total_ = sums.at[0];
    effective_size_ = total_ * total_ / sums.at[1];
  }

  [[nodiscard]] double effective_size() const override { return effective_size_; }

  Cloud download() override {
    const auto dim = static_cast<std::size_t>(cloud_.dim);
    Cloud copy{dim, std::vector<double>(n_ * dim), {}};
    for (std::size_t k = 0; k < dim; ++k) {
      const std::vector<double> values = Loops::fetch(column(k), n_);
      for (std::size_t i = 0; i < n_; ++i) copy.coordinates[i * dim + k] = values[i];
    }
    if (cloud_.weights != nullptr) copy.weights = per_mass(Loops::fetch(cloud_.weights, n_));
    return copy;
  }

  std::array<double, 2> mean_and_variance(std::size_t k) override {
    const auto sums = weighted_sum(statistics::LinearTerms{cloud_, static_cast<int>(k)});
    const double offset = sums.at[0] / total_;
    return {Loops::fetch(column(k), 1)[0] + offset,
            std::max(0.0, sums.at[1] / total_ - offset * offset)};
  }

  std::array<double, 2> first_harmonic(std::size_t k, double period) override {
    const auto sums = weighted_sum(
        statistics::CircularTerms{cloud_, static_cast<int>(k), statistics::kPi / period});
    return {sums.at[0] / total_, sums.at[1] / total_};
  }

  std::vector<double> second_moments(std::span<const double> centre) override {
    constexpr int kSide = statistics::ProductTerms::kSide;
    const double* shared = Loops::share(centre, numbers_[0]);
    const int dim = cloud_.dim;
    std::vector<double> moments(centre.size() * centre.size());
    for (int top = 0; top < dim; top += kSide) {
      for (int left = top; left < dim; left += kSide) {
        const auto sums = weighted_sum(statistics::ProductTerms{cloud_, shared, top, left});
        for (int row = top; row < std::min(top + kSide, dim); ++row) {
          for (int k = std::max(left, row); k < std::min(left + kSide, dim); ++k) {
            moments[row * dim + k] = moments[k * dim + row] =
                sums.at[(row - top) * kSide + k - left] / total_;
          }
        }
      }
    }
    return moments;
  }

  std::pair<double, double> range(std::size_t k) override {
    sort_values(column(k));
    return {Loops::fetch(sorted_.positions, 1)[0], Loops::fetch(sorted_.positions + n_ - 1, 1)[0]};
  }

  std::vector<double> panel_sums(std::span<const Partition> axes, Domain::Kind kind) override {
    const bool sphere = kind == Domain::Kind::kSphere;
    const bool open = kind == Domain::Kind::kEuclidean;
    if (axes.size() == 1) {
      return per_mass(loops_.sum_by_key(
          n_, statistics::PanelTerms<1>{cloud_, {share(axes[0], 0)}, sphere, open}));
    }
    return per_mass(loops_.sum_by_key(
        n_,
        statistics::PanelTerms<2>{cloud_, {share(axes[0], 0), share(axes[1], 1)}, sphere, open}));
  }

  std::vector<double> bin_sums(std::span<const Partition> axes, Domain::Kind kind) override {
    return per_mass(loops_.sum_by_key(
        n_, statistics::BinTerms{
                cloud_, {share(axes[0], 0), share(axes[1], 1)}, kind == Domain::Kind::kSphere}));
  }

  void sort() override { sort_values(cloud_.dim == 1 ? column(0) : project(nullptr, 0)); }

  void sort_along(std::span<const double> direction, double offset) override {
    sort_values(project(Loops::share(direction, numbers_[0]), offset));
  }

  std::vector<double> quantiles(std::span<const double> probabilities) override {
    return look_up(probabilities, true);
  }

  std::vector<double> masses_below(std::span<const double> positions) override {
    return look_up(positions, false);
  }

  transport::Tangent absolute_cost(const LineTable& table, double level) override {
    const auto sums =
        loops_.sum(n_ / block() + 1,
                   statistics::AbsoluteTerms{sorted_, share(table), level, block()}, block());
    return {level, std::max(0.0, sums.at[0]), sums.at[1]};
  }

  double square_cost(const LineTable& table, double shift) override {
    constexpr std::size_t kBlock = 128;
    const auto sums =
        loops_.sum((n_ + kBlock - 1) / kBlock,
                   statistics::SquareTerms{sorted_, share(table), shift, kBlock}, kBlock);
    return std::max(0.0, sums.at[0] + table.mean_square(shift));
  }

 private:
  template <class T>
  using Buffer = typename Loops::template Buffer<T>;

  [[nodiscard]] const double* column(std::size_t k) const {
    return cloud_.coordinates + k * cloud_.stride;
  }

  template <class Terms>
  auto weighted_sum(Terms terms) {
    return cloud_.weights == nullptr ? loops_.sum(n_, terms)
                                     : loops_.sum(n_, statistics::Weighted<Terms>{terms});
  }

  /// At the sampling floor the distribution functions differ by about sqrt(n) / 2 particles, so
  /// they do not cross in most blocks of this length.
  [[nodiscard]] std::size_t block() const {
    return std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(n_) / 8), 8, 256);
  }

  [[nodiscard]] std::vector<double> per_mass(std::vector<double> sums) const {
    for (double& sum : sums) sum /= total_;
    return sums;
  }

  statistics::Cells share(const Partition& partition, std::size_t place) {
    statistics::Cells cells = partition.view();
    cells.edges = Loops::template share<double>(partition.edges(), numbers_[place]);
    cells.guide = Loops::template share<int>(partition.guide(), guides_[place]);
    return cells;
  }

  statistics::LineTable share(const LineTable& table) {
    statistics::LineTable view = table.view();
    view.masses = share(table.masses(), 0);
    view.integrals = Loops::template share<double>(table.integrals(), numbers_[1]);
    return view;
  }

  const double* project(const double* direction, double offset) {
    double* projected = Loops::reserve(projected_, n_);
    loops_.for_each(n_, statistics::Project{cloud_, direction, offset, projected});
    return projected;
  }

  void sort_values(const double* values) {
    double* positions = Loops::reserve(positions_, n_);
    double* cumulative = nullptr;
    if (cloud_.weights != nullptr) {
      cumulative = Loops::reserve(cumulative_, n_ + 1);
      loops_.sort_weighted(values, cloud_.weights, n_, total_, positions, cumulative);
    } else {
      loops_.sort(values, n_, positions);
    }
    sorted_ = {positions, cumulative, n_, 1 / static_cast<double>(n_)};
  }

  std::vector<double> look_up(std::span<const double> queries, bool quantiles) {
    double* answers = Loops::reserve(numbers_[1], queries.size());
    loops_.for_each(queries.size(), statistics::LookUp{sorted_, Loops::share(queries, numbers_[0]),
                                                       answers, quantiles});
    return Loops::fetch(answers, queries.size());
  }

  Loops loops_;
  statistics::Particles cloud_;
  statistics::SortedParticles sorted_;
  std::size_t n_ = 0;
  double total_ = 1;
  double effective_size_ = 1;
  Buffer<double> projected_, positions_, cumulative_;
  /// Hold small arrays for the length of one call.
  std::array<Buffer<double>, 2> numbers_;
  std::array<Buffer<int>, 2> guides_;
};

}  // namespace saddlefield::diagnostics
