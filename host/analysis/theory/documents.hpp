#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/field.hpp"
#include "saddlefield/document.hpp"
#include "saddlefield/quadratic.hpp"

/// From the files of `quadratic` and `certify` to their JSON.
namespace saddlefield::theory {

/// The most values of eta in one curve.
inline constexpr std::size_t kMostEtas = 100'000;

struct QuadraticAnswer {
  io::Value json;
  /// The Lyapunov function's matrix at the best eta. It may be costly, so it is made on request.
  std::function<std::optional<Array>()> lyapunov_matrix;
};

/// `progress` gets the etas done and their total, and may throw.
QuadraticAnswer answer_quadratic(const Document& document,
                                 const std::function<void(std::size_t, std::size_t)>& progress);

io::Value answer_certify(const Document& document);

/// The exact and the discrete path that a `trajectory` table asks for.
io::Value answer_trajectory(const QuadraticGame& game, const io::Field& table,
                            const QuadraticRates& at_best_eta);

/// Checks the document's keys. If it has a payoff, all but `own_keys` must form an experiment,
/// which is returned; otherwise it may hold `own_keys` alone.
std::optional<Experiment> experiment_beside(const Document& document,
                                            const std::vector<std::string>& own_keys);

/// One or more positive values, within the limit.
std::vector<double> read_etas(const io::Field& field);

template <class T>
io::Value or_null(const std::optional<T>& value) {
  return value ? io::Value(*value) : io::Value();
}

}  // namespace saddlefield::theory
