#pragma once

#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "analysis/diagnostics/observer.hpp"
#include "base/sampling.hpp"
#include "support/games.hpp"

namespace saddlefield::diagnostics {

/// A cloud laid out as a simulation holds it.
class HeldCloud {
 public:
  explicit HeldCloud(const Cloud& cloud)
      : weights_(cloud.weights), n_(cloud.size()), dim_(cloud.dim), columns_(stride() * dim_, NAN) {
    for (std::size_t i = 0; i < cloud.coordinates.size(); ++i) {
      columns_[i % dim_ * stride() + i / dim_] = cloud.coordinates[i];
    }
  }

  [[nodiscard]] CloudView view() const {
    return {columns_.data(), weights_.empty() ? nullptr : weights_.data(), n_, dim_, stride()};
  }

 private:
  [[nodiscard]] std::size_t stride() const { return n_ + 3; }

  std::vector<double> weights_;
  std::size_t n_, dim_;
  std::vector<double> columns_;
};

inline Cloud normal_cloud(std::size_t n, std::size_t dim, double mean, double std, int seed) {
  std::mt19937_64 random(seed);
  Cloud cloud{dim, scatter(games::space(dim), n, random), {}};
  for (double& coordinate : cloud.coordinates) coordinate = mean + std * coordinate;
  return cloud;
}

inline Cloud even_cloud(const Domain& domain, std::size_t n, int seed) {
  std::mt19937_64 random(seed);
  return {domain.dim, scatter(domain, n, random), {}};
}

inline Cloud point_cloud(std::size_t n, const std::vector<double>& point) {
  Cloud cloud{.dim = point.size()};
  for (std::size_t i = 0; i < n; ++i) {
    cloud.coordinates.insert(cloud.coordinates.end(), point.begin(), point.end());
  }
  return cloud;
}

using NamedRow = std::map<std::string, double>;

inline NamedRow named_row(const Columns& columns, const std::vector<double>& values) {
  NamedRow row;
  for (std::size_t k = 0; k < values.size(); ++k) row[columns.names.at(k)] = values[k];
  return row;
}

inline NamedRow row_of(Observer& observer, const Cloud& x, const Cloud& y) {
  const HeldCloud held_x(x);
  const HeldCloud held_y(y);
  const Sample sample{held_x.view(), held_y.view(), {}};
  return named_row(observer.columns(), observer.row(0, 0, {&sample, 1}));
}

}  // namespace saddlefield::diagnostics
