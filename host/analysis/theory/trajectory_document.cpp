#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/theory/documents.hpp"
#include "analysis/theory/linear_algebra.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

using io::Field;
using io::Value;

constexpr std::size_t kMostPathValues = 10'000'000;

std::vector<double> read_start(const Field& field, std::size_t dim) {
  std::vector<double> values = field.present() ? field.numbers() : std::vector<double>{1};
  if (values.size() == 1) values.resize(dim, values[0]);
  if (values.size() != dim) field.fail(fmt::format("must have 1 or {} values.", dim));
  return values;
}

/// A number stands for that multiple of the identity, and no value for a point.
Array read_covariance(const Field& field, std::size_t dim) {
  const Array given = field.present() ? field.array() : Array{{}, {0}};
  const auto size = static_cast<Index>(dim);
  return given.values.size() == 1 ? to_array(given.values[0] * Matrix::Identity(size, size))
                                  : given;
}

double norm_of(const GaussianLaws& laws, double eta) {
  const auto length = [](const std::vector<double>& v) {
    return Vector::Map(v.data(), static_cast<Index>(v.size())).stableNorm();
  };
  return std::hypot(std::sqrt(eta) * length(laws.mean_x), length(laws.mean_y));
}

Value path_value(const std::vector<GaussianLaws>& path, double eta) {
  Array x{{path.size(), path[0].mean_x.size()}, {}};
  Array y{{path.size(), path[0].mean_y.size()}, {}};
  std::vector<double> norms;
  for (const GaussianLaws& laws : path) {
    x.values.insert(x.values.end(), laws.mean_x.begin(), laws.mean_x.end());
    y.values.insert(y.values.end(), laws.mean_y.begin(), laws.mean_y.end());
    norms.push_back(norm_of(laws, eta));
  }
  return Value::table({{"x", Value(std::move(x))}, {"y", Value(std::move(y))}, {"norm", norms}});
}

/// The covariances at the end, and in the long run.
void add_covariances(Value& path, const QuadraticGame& game, const GaussianLaws& start,
                     const QuadraticDynamics& dynamics, double time, std::size_t particles) {
  const GaussianLaws last = game.evolve(start, dynamics, time, 1).back();
  const StationaryCovariances limit = game.stationary(dynamics, particles);
  path.add("final_cov_x", Value(last.cov_x));
  path.add("final_cov_y", Value(last.cov_y));
  path.add("stationary_cov_x", or_null(limit.x));
  path.add("stationary_cov_y", or_null(limit.y));
  path.add("stationary_cov_of_means", or_null(limit.means));
}

/// A quarter of the stable limit or, where there is none, a small part of the fastest turn.
double default_step(const QuadraticRates& rates, double time, std::size_t points) {
  double fastest = 0;
  for (const auto& z : rates.eigenvalues) fastest = std::max(fastest, std::abs(z));
  const double limit = rates.max_step > 0 ? rates.max_step : rates.max_step_means;
  const double interval = time / static_cast<double>(points);
  return interval / std::max(1.0, std::ceil(interval / (limit > 0 ? limit / 4 : 0.05 / fastest)));
}

}  // namespace

Value answer_trajectory(const QuadraticGame& game, const Field& table,
                        const QuadraticRates& at_best_eta) {
  table.allow_only({"eta", "x", "y", "time", "dt", "points", "beta", "cov_x", "cov_y", "n"});
  const QuadraticRates rates =
      table["eta"].present() ? game.rates(table["eta"].positive()) : at_best_eta;
  const std::size_t n = game.structure().n;
  const std::size_t m = game.structure().m;
  const double time = table["time"].present() ? table["time"].positive()
                      : rates.mu != 0         ? 8 / std::abs(rates.mu)
                                              : 20;
  const std::size_t points =
      table["points"].present() ? table["points"].count(1, kMostPathValues / (n + m)) : 400;
  const double dt =
      table["dt"].present() ? table["dt"].positive() : default_step(rates, time, points);
  // Rows fall on whole steps, evenly, and the last is within one row of `time`.
  const double steps = std::max(1.0, std::round(time / dt));
  const double stride = std::ceil(steps / static_cast<double>(points));
  const auto count = static_cast<std::size_t>(std::round(steps / stride));
  std::vector<double> times;
  for (std::size_t k = 0; k <= count; ++k) times.push_back(static_cast<double>(k) * stride * dt);

  const GaussianLaws start{read_start(table["x"], n), read_start(table["y"], m)};
  const bool noisy = table["beta"].present();
  const double beta = noisy ? table["beta"].number_or_infinity() : 1;
  if (!(beta > 0)) table["beta"].fail("must be positive.");
  for (const char* key : {"cov_x", "cov_y", "n"}) {
    if (table[key].present() && !noisy) table[key].fail("needs trajectory.beta too.");
  }
  Value answer = Value::table({{"eta", rates.eta}, {"dt", dt}, {"time", times}});
  for (const auto& [name, step] : {std::pair{"exact", 0.0}, {"discrete", dt}}) {
    const QuadraticDynamics dynamics{rates.eta, beta, step};
    Value path = path_value(game.evolve(start, dynamics, stride * dt, count), rates.eta);
    if (noisy) {
      add_covariances(path, game,
                      {start.mean_x, start.mean_y, read_covariance(table["cov_x"], n),
                       read_covariance(table["cov_y"], m)},
                      dynamics, times.back(),
                      table["n"].present() ? table["n"].count(1, UINT64_MAX / 2) : 1000);
    }
    answer.add(name, std::move(path));
  }
  if (const auto& bound = rates.lyapunov) {
    const double first = bound->prefactor * norm_of(start, rates.eta);
    for (double& t : times) t = first * std::exp(-bound->rate * t);
    answer.add("bound", times);
  }
  return answer;
}

}  // namespace saddlefield::theory
