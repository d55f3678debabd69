#include "saddlefield/quadratic.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <map>
#include <numbers>

#include "analysis/theory/parts.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

using theory::QuadraticParts;
using theory::Spectrum;

/// A hypocoercive rate below this share of mu gives way to the Lyapunov equation's.
constexpr double kWeakShare = 0.01;
constexpr theory::Index kLargestSearched = 200;
constexpr double kScanPointsPerDecade = 8;
/// A batch holds about this many cubed coordinates a thread: some tenths of a second.
constexpr double kBatchWork = 2e7;

double least_real_part(const QuadraticParts& parts, const Spectrum& spectrum) {
  if (parts.structure.undamped) return 0;
  const double least = spectrum.front().real();
  return parts.structure.semidefinite ? std::max(0.0, least) : least;
}

/// The largest h with |1 - h z| <= 1 for every eigenvalue z.
double largest_stable_step(const Spectrum& spectrum, double mu) {
  double radius = 0;
  for (const auto& z : spectrum) radius = std::max(radius, std::norm(z));
  const double rounding =
      mu > 0 ? 0 : 8 * static_cast<double>(spectrum.size()) * theory::kEpsilon * std::sqrt(radius);
  double step = std::numeric_limits<double>::infinity();
  for (const auto& z : spectrum) {
    if (std::norm(z) <= rounding * rounding) continue;  // A mode at rest stays so at any step.
    step = std::min(step, z.real() > rounding ? 2 * z.real() / std::norm(z) : 0);
  }
  return step;
}

LyapunovBound best_bound(const QuadraticParts& parts, double eta, double mu) {
  if (parts.structure.undamped) return theory::norm_bound(parts.blocks, eta);
  const LyapunovBound bound = theory::hypocoercive_bound(parts.blocks, parts.families(), eta, mu);
  if (bound.rate >= kWeakShare * mu) return bound;
  return theory::equation_bound(parts.blocks, eta, mu).value_or(bound);
}

QuadraticRates rates_at(const QuadraticParts& parts, double eta, bool with_lyapunov) {
  const theory::Blocks& blocks = parts.blocks;
  QuadraticRates rates{.eta = eta, .eigenvalues = blocks.spectrum(eta)};
  rates.mu = least_real_part(parts, rates.eigenvalues);
  rates.averaged_rate = parts.averaging.rate(eta);
  rates.averaging_ratio = parts.averaging.ratio(eta);
  rates.max_step_means = largest_stable_step(rates.eigenvalues, rates.mu);
  if (parts.structure.semidefinite) {
    const double stiffest = std::max(blocks.q_eigen.norm(), eta * blocks.r_eigen.norm());
    rates.max_step = std::min(rates.max_step_means, 2 / stiffest);
    rates.averaged_rate = std::max(0.0, rates.averaged_rate);
  }
  if (with_lyapunov) {
    rates.lyapunov = best_bound(parts, eta, rates.mu);
    rates.lyapunov->rate = std::min(rates.lyapunov->rate, rates.mu);
  }
  return rates;
}

/// Golden-section search, in the logarithm of its argument.
template <class Function>
double peak_between(double low, double high, const Function& f) {
  const double shrink = std::numbers::phi - 1;
  double a = std::log(low);
  double b = std::log(high);
  double inner = a + shrink * (b - a);
  double inner_value = f(std::exp(inner));
  // `inner` stays the golden point nearer b; the ends swap when the peak is on a's side.
  while (std::abs(b - a) > 1e-10) {
    const double other = b + shrink * (a - b);
    const double other_value = f(std::exp(other));
    if (other_value > inner_value) {
      b = inner;
      inner = other;
      inner_value = other_value;
    } else {
      a = b;
      b = other;
    }
  }
  return std::exp(inner);
}

}  // namespace

QuadraticGame::QuadraticGame(const Array& q, const Array& p, const Array& r)
    : parts_(std::make_shared<const QuadraticParts>(q, p, r)) {}

const QuadraticStructure& QuadraticGame::structure() const { return parts_->structure; }

std::vector<QuadraticRates> QuadraticGame::rates(
    std::span<const double> etas, bool with_lyapunov,
    const std::function<void(std::size_t)>& after_batch) const {
  for (const double eta : etas) theory::check_eta(eta);
  // Built here, the families' matrix products have every thread.
  if (with_lyapunov && !structure().undamped) static_cast<void>(parts_->families());
  const double work = std::pow(static_cast<double>(parts_->blocks.size()) + 10, 3);
  const auto batch = static_cast<std::size_t>(omp_get_max_threads() * std::ceil(kBatchWork / work));
  std::vector<QuadraticRates> curve(etas.size());
  std::exception_ptr failure;
  for (std::size_t first = 0; first < etas.size(); first += batch) {
    const std::size_t end = std::min(etas.size(), first + batch);
#pragma omp parallel for schedule(dynamic) if (end - first > 1)
    for (std::size_t i = first; i < end; ++i) {
      try {
        curve[i] = rates_at(*parts_, etas[i], with_lyapunov);
      } catch (...) {
#pragma omp critical(quadratic_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    if (after_batch) after_batch(end);
  }
  return curve;
}

QuadraticRates QuadraticGame::rates(double eta) const { return rates({&eta, 1}).front(); }

std::optional<LyapunovBound> QuadraticGame::lyapunov(double eta, LyapunovKind kind) const {
  theory::check_eta(eta);
  const theory::Blocks& blocks = parts_->blocks;
  if (kind == LyapunovKind::kNorm) return theory::norm_bound(blocks, eta);
  const double mu = least_real_part(*parts_, blocks.spectrum(eta));
  if (kind == LyapunovKind::kEquation) return theory::equation_bound(blocks, eta, mu);
  const auto family = std::span(parts_->families()).subspan(static_cast<std::size_t>(kind), 1);
  return theory::hypocoercive_bound(blocks, family, eta, mu);
}

Array QuadraticGame::lyapunov_matrix(double eta, const LyapunovBound& bound) const {
  theory::check_eta(eta);
  const theory::Blocks& blocks = parts_->blocks;
  if (bound.kind == LyapunovKind::kNorm) {
    return theory::to_array(theory::Matrix::Identity(blocks.size(), blocks.size()));
  }
  if (bound.kind != LyapunovKind::kEquation) {
    return theory::to_array(
        parts_->families()[static_cast<std::size_t>(bound.kind)].form(bound.eps));
  }
  const auto g = theory::equation_form(blocks, eta, bound.rate);
  if (!g)
    throw InputError("The Lyapunov equation has no solution at this rate. Take one below mu.");
  return theory::to_array(*g);
}

BestEta QuadraticGame::best_eta(std::span<const QuadraticRates> curve, bool rescaled) const {
  if (curve.empty()) throw InputError("The best eta needs a curve of at least one point.");
  const auto in_clock = [&](double eta, double mu) { return rescaled ? mu / std::sqrt(eta) : mu; };
  const auto rate_at = [&](double eta) {
    return in_clock(eta, least_real_part(*parts_, parts_->blocks.spectrum(eta)));
  };
  std::map<double, double> known;
  for (const QuadraticRates& point : curve) known[point.eta] = in_clock(point.eta, point.mu);
  const bool search = parts_->blocks.size() <= kLargestSearched && !structure().undamped;
  for (auto left = known.begin(); search && std::next(left) != known.end(); ++left) {
    const double ratio = std::next(left)->first / left->first;
    const double pieces = std::ceil(kScanPointsPerDecade * std::log10(ratio) - 1e-9);
    if (pieces < 2) continue;
    const double eta = left->first * std::pow(ratio, 1 / pieces);
    known[eta] = rate_at(eta);
  }
  // On a plateau the least eta wins, since it allows the longest step.
  const auto beats = [](double rate, double other) {
    return rate > other + 1e-12 * std::abs(other);
  };
  auto top = known.begin();
  for (auto point = known.begin(); point != known.end(); ++point) {
    if (beats(point->second, top->second)) top = point;
  }
  const auto below = top == known.begin() ? top : std::prev(top);
  const auto above = std::next(top) == known.end() ? top : std::next(top);
  if (search && below != above) {
    const double eta = peak_between(below->first, above->first, rate_at);
    if (const double rate = rate_at(eta); beats(rate, top->second)) return {eta, rate, false};
  }
  return {top->first, top->second, top == below || top == above};
}

}  // namespace saddlefield
