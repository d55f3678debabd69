#pragma once

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "io/field.hpp"
#include "saddlefield/quadratic.hpp"

namespace saddlefield::testing_theory {

/// Independently computed cases, in 28-digit arithmetic.
inline std::vector<io::Value> reference_cases(const std::string& kind) {
  const auto path = SADDLEFIELD_SOURCE_DIR "/tests/analysis/theory/reference.json";
  return io::parse_json(read_file(path), {})[kind].items();
}

inline Array array_of(const io::Value& value) { return io::Field(value).array(); }

inline Array number(double value) { return {{}, {value}}; }

inline Array square(std::vector<double> values) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(values.size())));
  return {{side, side}, std::move(values)};
}

inline Array random_matrix(std::mt19937_64& engine, std::size_t rows, std::size_t columns,
                           double scale = 1) {
  Array array{{rows, columns}, std::vector<double>(rows * columns)};
  for (double& value : array.values) value = scale * std::normal_distribution<>()(engine);
  return array;
}

inline Array random_gram(std::mt19937_64& engine, std::size_t side, std::size_t rank) {
  const std::vector<double> g = random_matrix(engine, side, rank).values;
  Array gram{{side, side}, std::vector<double>(side * side)};
  for (std::size_t i = 0; i < side * side; ++i) {
    for (std::size_t k = 0; k < rank; ++k) {
      gram.values[i] += g[i / side * rank + k] * g[i % side * rank + k];
    }
  }
  return gram;
}

inline double length(const std::vector<double>& values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

}  // namespace saddlefield::testing_theory
