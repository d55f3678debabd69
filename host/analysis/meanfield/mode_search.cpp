#include "analysis/meanfield/mode_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace saddlefield::meanfield {
namespace {

constexpr int kMaxSearchRounds = 30;
constexpr int kMaxFollowRounds = 10;
/// Modes well behind the first need no more than this relative accuracy.
constexpr double kTrailingTolerance = 1e-7;
constexpr Eigen::Index kMaxBasis = 160;
constexpr Eigen::Index kSeedBlock = 6;
/// A candidate is dropped when less than this share of it lies outside the basis.
constexpr double kNovelty = 1e-8;
constexpr double kRateRounding = 1e-14;

void append_columns(Matrix& matrix, const Matrix& columns) {
  matrix.conservativeResize(columns.rows(), matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

}  // namespace

double smooth_distance(std::complex<double> a, std::complex<double> b) {
  if (a == b) return 0;
  return std::hypot(a.real() - b.real(),
                    (a.imag() * a.imag() - b.imag() * b.imag()) / (std::abs(a) + std::abs(b)));
}

ModeSearch::ModeSearch(const GridEquilibrium& equilibrium, double eta, Pair<Generator> generators,
                       std::function<bool()> cancelled)
    : equilibrium_(equilibrium),
      rates_{1, eta},
      cancelled_(std::move(cancelled)),
      spaces_{{std::move(generators.x)}, {std::move(generators.y)}} {
  for (const Side side : kSides)
    spaces_[side].basis.resize(spaces_[side].generator.roots().size(), 0);
}

Matrix ModeSearch::couple(Side side, const Matrix& vectors) const {
  Matrix result(spaces_[side].basis.rows(), vectors.cols());
  for (Eigen::Index k = 0; k < vectors.cols(); ++k) {
    const Values masses = spaces_[opponent(side)].generator.to_masses(vectors.col(k));
    result.col(k) =
        cost_sign(side) * equilibrium_.beta *
        spaces_[side].generator.from_function(equilibrium_.payoff.potential(side, masses));
  }
  return result;
}

Matrix ModeSearch::extend(Side side, Matrix candidates) {
  Space& space = spaces_[side];
  const Vector& roots = space.generator.roots();
  // Twice: the first pass leaves rounding of the size of what it removed.
  for (const double least : {kNovelty, 0.5}) {
    for (auto column : candidates.colwise()) column -= roots.dot(column) * roots;
    const Vector sizes = candidates.colwise().norm();
    candidates -= times(space.basis, transpose_times(space.basis, candidates));
    Eigen::Index kept = 0;
    for (Eigen::Index k = 0; k < candidates.cols(); ++k) {
      Vector vector = candidates.col(k);
      for (Eigen::Index j = 0; j < kept; ++j) {
        vector -= candidates.col(j).dot(vector) * candidates.col(j);
      }
      if (vector.norm() > least * sizes[k]) candidates.col(kept++) = vector.normalized();
    }
    candidates.conservativeResize(Eigen::NoChange, kept);
  }
  append_columns(space.basis, candidates);
  const Matrix energies = transpose_times(space.basis, space.generator.apply(candidates));
  space.energy.conservativeResize(space.basis.cols(), space.basis.cols());
  space.energy.rightCols(candidates.cols()) = energies;
  space.energy.bottomRows(candidates.cols()) = energies.transpose();
  return candidates;
}

void ModeSearch::extend_with_coupling(Side side, const Matrix& candidates) {
  const Matrix added = extend(side, candidates);
  const Side other = opponent(side);
  coupling_.conservativeResize(spaces_.x.basis.cols(), spaces_.y.basis.cols());
  if (coupling_.size() == 0) return;
  const Matrix block = transpose_times(spaces_[other].basis, couple(other, added));
  if (side == Side::kY) {
    coupling_.rightCols(added.cols()) = block;
  } else {
    coupling_.bottomRows(added.cols()) = -block.transpose();
  }
}

void ModeSearch::seed(Side side, Eigen::Index modes) {
  Space& space = spaces_[side];
  std::mt19937_64 random;
  Matrix block(space.basis.rows(), kSeedBlock);
  for (double& entry : block.reshaped()) entry = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
  for (block = extend(side, block);
       space.basis.cols() < 2 * modes + kSeedBlock && block.cols() > 0;) {
    block = extend(side, space.generator.smooth(block, 0));
  }
  const Matrix lowest =
      times(space.basis,
            symmetric_eigen(space.energy).vectors.leftCols(std::min(modes, space.basis.cols())));
  space.basis.resize(space.basis.rows(), 0);
  space.energy.resize(0, 0);
  extend_with_coupling(side, lowest);
}

std::vector<ModeSearch::Mode> ModeSearch::project() {
  Pair<Matrix> scaled;
  Vector rates(spaces_.x.basis.cols() + spaces_.y.basis.cols());
  const Pair<Eigen::Index> first{0, spaces_.x.basis.cols()};
  for (const Side side : kSides) {
    const Matrix& energy = spaces_[side].energy;
    scaled[side] = symmetric_eigen(energy).vectors;
    const Matrix images = times(energy, scaled[side]);
    for (Eigen::Index k = 0; k < energy.cols(); ++k) {
      // The Rayleigh quotient keeps more digits of a small rate than the eigensolver does.
      const double rate = rates_[side] * std::max(scaled[side].col(k).dot(images.col(k)), 1e-20);
      rates[first[side] + k] = rate;
      scaled[side].col(k) *= std::sqrt(rate);
    }
  }
  Matrix matrix = (-rates).asDiagonal();
  const Matrix turning = transpose_times(scaled.x, times(coupling_, scaled.y));
  matrix.topRightCorner(turning.rows(), turning.cols()) = -turning;
  matrix.bottomLeftCorner(turning.cols(), turning.rows()) = turning.transpose();
  rounding_ =
      kRateRounding + 4 * std::numeric_limits<double>::epsilon() * matrix.cwiseAbs().maxCoeff();
  const GeneralEigen eigen = general_eigen(matrix, true);
  std::vector<Mode> modes;
  for (Eigen::Index k = 0; k < matrix.rows();) {
    const Eigen::Index parts = eigen.values[k].imag() == 0 ? 1 : 2;
    const Matrix vector = eigen.vectors.middleCols(k, parts).normalized();
    Mode& mode = modes.emplace_back();
    mode.value = {-rates.dot(vector.rowwise().squaredNorm()), std::abs(eigen.values[k].imag())};
    for (const Side side : kSides) {
      mode.shape[side] = times(scaled[side], vector.middleRows(first[side], scaled[side].cols()));
    }
    // A pair counts twice, so that the count holds where two real eigenvalues become one pair.
    if (parts == 2) modes.push_back(Mode(mode));
    k += parts;
  }
  std::ranges::stable_sort(modes, std::greater<>(),
                           [](const Mode& mode) { return mode.value.real(); });
  return modes;
}

Matrix ModeSearch::drive(Side side, const Mode& mode) const {
  if (side == Side::kX) return mode.shape.x + times(coupling_, mode.shape.y);
  return mode.shape.y - transpose_times(coupling_, mode.shape.x);
}

void ModeSearch::enrich(const std::vector<Mode>& modes) {
  Pair<Matrix> candidates;
  for (const Mode& mode : modes) {
    const Pair<Matrix> shapes{times(spaces_.x.basis, mode.shape.x),
                              times(spaces_.y.basis, mode.shape.y)};
    const double size = std::hypot(shapes.x.norm(), shapes.y.norm());
    for (const Side side : kSides) {
      Space& space = spaces_[side];
      Matrix residual =
          rates_[side] * space.generator.apply(times(space.basis, drive(side, mode))) +
          mode.value.real() * shapes[side];
      if (residual.cols() == 2) {
        residual.col(0) -= mode.value.imag() * shapes[side].col(1);
        residual.col(1) += mode.value.imag() * shapes[side].col(0);
      }
      const double rate = std::abs(mode.value) / rates_[side];
      const Matrix correction = space.generator.smooth(residual / rates_[side], rate);
      const Matrix coupled = space.generator.filter(couple(side, shapes[opponent(side)]), rate);
      for (const Matrix& vectors : {correction, coupled}) {
        if (vectors.norm() > 1e-11 * size) append_columns(candidates[side], vectors);
      }
    }
  }
  for (const Side side : kSides) {
    if (candidates[side].cols() > 0) extend_with_coupling(side, candidates[side]);
  }
}

Eigenvalues ModeSearch::converge(const Chooser& choose, double tolerance, int max_rounds) {
  Eigenvalues before;
  for (int round = 0;; ++round) {
    if (cancelled_ && cancelled_()) throw Interrupted("Interrupted.");
    const std::vector<Mode> all = project();
    modes_.clear();
    Eigenvalues values;
    std::vector<Mode> moving;
    double first = -HUGE_VAL;
    for (const std::size_t index : choose(all)) {
      values.push_back(modes_.emplace_back(all[index]).value);
      first = std::max(first, values.back().real());
    }
    for (const Mode& mode : modes_) {
      double change = HUGE_VAL;
      for (const auto earlier : before)
        change = std::min(change, smooth_distance(mode.value, earlier));
      if (mode.value.real() == first) last_change_ = std::max(change, rounding_);
      const bool trailing = mode.value.real() < 1.01 * first;
      const double relative = std::max(tolerance, trailing ? kTrailingTolerance : 0);
      const bool twin =
          mode.value.imag() > 0 && std::ranges::count(moving, mode.value, &Mode::value) > 0;
      if (!twin && change > relative * std::abs(mode.value) + rounding_) moving.push_back(mode);
    }
    if (moving.empty() || round == max_rounds ||
        std::max(coupling_.rows(), coupling_.cols()) > kMaxBasis) {
      return values;
    }
    before = values;
    enrich(moving);
  }
}

double ModeSearch::edge_share(std::size_t index) const {
  double at_edges = 0;
  double total = 0;
  for (const Side side : kSides) {
    const Vector squares =
        times(spaces_[side].basis, modes_[index].shape[side]).rowwise().squaredNorm();
    at_edges += spaces_[side].generator.sum_at_edges(squares);
    total += squares.sum();
  }
  return at_edges / total;
}

Eigenvalues ModeSearch::slowest(std::size_t count, double tolerance) {
  for (const Side side : kSides) {
    const bool plane = equilibrium_.laws[side].grid.axes().size() == 2;
    seed(side, static_cast<Eigen::Index>(count) + (plane ? 24 : 14));
  }
  return converge(
      [&](const std::vector<Mode>& modes) {
        std::vector<std::size_t> chosen;
        for (std::size_t found = 0; found < count && chosen.size() < modes.size(); ++found) {
          const bool pair = modes[chosen.size()].value.imag() > 0;
          chosen.push_back(chosen.size());
          if (pair) chosen.push_back(chosen.size());
        }
        return chosen;
      },
      tolerance, kMaxSearchRounds);
}

Eigenvalues ModeSearch::follow(const ModeSearch& other, const Eigenvalues& targets,
                               double tolerance) {
  for (const Side side : kSides) {
    Matrix coefficients;
    for (const Mode& mode : other.modes_) {
      append_columns(coefficients, mode.shape[side]);
      append_columns(coefficients, other.drive(side, mode));
    }
    const Space& source = other.spaces_[side];
    const Matrix vectors = times(source.basis, coefficients);
    Matrix moved(spaces_[side].basis.rows(), vectors.cols());
    for (Eigen::Index k = 0; k < vectors.cols(); ++k) {
      moved.col(k) = spaces_[side].generator.from_other(source.generator, vectors.col(k));
    }
    double fastest = 0;
    for (const auto target : targets) fastest = std::max(fastest, std::abs(target));
    extend_with_coupling(side, spaces_[side].generator.filter(moved, fastest / rates_[side]));
  }
  return converge(
      [&](const std::vector<Mode>& modes) {
        std::vector<std::size_t> chosen;
        for (const auto target : targets) {
          std::vector<double> distances;
          for (const Mode& mode : modes) distances.push_back(std::abs(mode.value - target));
          for (const std::size_t taken : chosen) distances[taken] = HUGE_VAL;
          chosen.push_back(std::ranges::min_element(distances) - distances.begin());
        }
        return chosen;
      },
      tolerance, kMaxFollowRounds);
}

}  // namespace saddlefield::meanfield
