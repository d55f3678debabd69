#include "base/sampling.hpp"

#include <cmath>
#include <numeric>
#include <span>

namespace saddlefield {

std::vector<double> scatter(const Domain& domain, std::size_t count, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  std::vector<double> points(count * domain.dim);
  for (std::size_t i = 0; i < count; ++i) {
    const auto point = std::span(points).subspan(i * domain.dim, domain.dim);
    for (std::size_t k = 0; k < domain.dim; ++k) {
      point[k] = domain.low.empty() ? normal(random)
                                    : std::lerp(domain.low[k], domain.high[k], uniform(random));
    }
    if (domain.kind == Domain::Kind::kSphere) {
      const double length =
          std::sqrt(std::inner_product(point.begin(), point.end(), point.begin(), 0.0));
      for (double& coordinate : point) coordinate /= length;
    }
  }
  return points;
}

}  // namespace saddlefield
