#pragma once

// Draws initial particles. This file is compiled with the library, not at run time.

#include <cmath>

#include "kernels/common/domains.hpp"

namespace saddlefield::kernels {

/// An initial law with its arrays where the sampler runs.
struct Law {
  enum class Kind : unsigned char { kUniform, kNormal, kCorrelatedNormal, kVonMises };

  Kind kind;
  Shape shape;
  int dim;
  /// kUniform: the low corner and the sides. The normals: the mean, and the deviations or a
  /// row-major square root of the covariance. kVonMises: the mean and the concentrations.
  const double* location;
  const double* spread;
  const double* walls;
  Address address;
};

/// Makes Philox blocks with this project's own rounds.
struct OwnPhilox {
  SF_INLINE void operator()(Wide (&words)[4], Wide key) const { philox(words, key); }
};

/// The random numbers of one particle, in order.
template <class Generator>
class Draws {
 public:
  SF_DEVICE Draws(const Address& address, Index particle, Wide first_draw = 0)
      : address_(address), particle_(particle), drawn_(first_draw) {}

  /// In (0, 1), with 52 random bits.
  SF_DEVICE double uniform() {
    const int half = static_cast<int>(drawn_ % 2);
    if (half == 0 || !has_block_) {
      words_[0] = particle_;
      words_[1] = drawn_ / 2;
      words_[2] = particle_ >> 32;
      words_[3] = address_.label();
      Generator{}(words_, address_.seed);
      has_block_ = true;
    }
    ++drawn_;
    const Wide bits = words_[2 * half] << 32 | (words_[2 * half + 1] & 0xffffffff);
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
  }

  SF_DEVICE double normal() {
    const double radius = std::sqrt(-2 * log_of_normal(uniform()));
    return radius * cos(2 * kPi * uniform());
  }

  /// 1 - cos of the angle to the mean, under the von Mises-Fisher law in R^dim (Wood, 1994).
  SF_DEVICE double von_mises_depth(double concentration, int dim) {
    const double freedom = dim - 1;
    const double b = freedom / (2 * concentration + std::hypot(2 * concentration, freedom));
    const double pivot = 2 * b / (1 + b);
    for (;;) {
      const double z = symmetric_beta(dim - 1);
      const double depth = 2 * b * z / (1 - z + b * z);
      const double ratio = (pivot + depth - pivot * depth) / (pivot * (2 - pivot));
      if (!(concentration * (pivot - depth) + freedom * std::log(ratio) < log_of_normal(uniform())))
        return depth;
    }
  }

 private:
  /// Beta(freedom / 2, freedom / 2).
  SF_DEVICE double symmetric_beta(int freedom) {
    if (freedom == 1) return std::pow(sin(kPi / 2 * uniform()), 2);
    double squares[2] = {0, 0};
    for (int k = 0; k < 2 * freedom; ++k) squares[k % 2] += std::pow(normal(), 2);
    return squares[0] / (squares[0] + squares[1]);
  }

  Address address_;
  Index particle_;
  Wide drawn_;
  Wide words_[4] = {};
  bool has_block_ = false;
};

/// One particle in an array whose coordinates lie `stride` apart.
struct Point {
  double* first;
  Index stride;

  SF_INLINE double& operator[](int k) const { return first[k * stride]; }
};

SF_DEVICE void scale_to_length(Point point, int dim, double length) {
  double squared = 0;
  for (int k = 0; k < dim; ++k) squared += point[k] * point[k];
  for (int k = 0; k < dim; ++k) point[k] *= length / std::sqrt(squared);
}

/// Wraps, reflects or projects `point` into the domain.
SF_DEVICE void confine(Point point, Shape shape, int dim, const double* walls) {
  if (shape == Shape::kSphere) scale_to_length(point, dim, 1);
  for (int k = 0; k < dim; ++k) {
    if (shape == Shape::kTorus) point[k] = wrapped(point[k], walls[2 * k + 1]);
    if (shape == Shape::kBox) point[k] = reflected(point[k], walls[2 * k], walls[2 * k + 1]);
  }
}

/// `law.location` is a unit vector.
template <class Generator>
SF_DEVICE void draw_around_pole(const Law& law, Draws<Generator>& draws, Point point) {
  const double depth = draws.von_mises_depth(law.spread[0], law.dim);
  double along = 0;
  for (int k = 0; k < law.dim; ++k) along += (point[k] = draws.normal()) * law.location[k];
  for (int k = 0; k < law.dim; ++k) point[k] -= along * law.location[k];
  scale_to_length(point, law.dim, std::sqrt(larger(0.0, depth * (2 - depth))));
  for (int k = 0; k < law.dim; ++k) point[k] += (1 - depth) * law.location[k];
}

template <class Generator>
SF_DEVICE void draw_particle(const Law& law, Index particle, Point point) {
  Draws<Generator> draws(law.address, particle);
  for (int k = 0; k < law.dim; ++k) point[k] = law.location[k];
  const bool around_pole = law.kind == Law::Kind::kVonMises && law.shape == Shape::kSphere;
  if (around_pole) draw_around_pole(law, draws, point);
  for (int k = 0; !around_pole && k < law.dim; ++k) {
    if (law.kind == Law::Kind::kUniform) {
      point[k] += law.spread[k] * draws.uniform();
    } else if (law.kind == Law::Kind::kNormal) {
      point[k] += law.spread[k] * draws.normal();
    } else if (law.kind == Law::Kind::kCorrelatedNormal) {
      const double normal = draws.normal();
      for (int i = 0; i < law.dim; ++i) point[i] += law.spread[i * law.dim + k] * normal;
    } else {
      const double half_angle =
          std::asin(std::sqrt(smaller(1.0, draws.von_mises_depth(law.spread[k], 2) / 2)));
      const double period = law.shape == Shape::kTorus ? law.walls[2 * k + 1] : 2 * kPi;
      point[k] += (draws.uniform() < 0.5 ? -period : period) * half_angle / kPi;
    }
  }
  confine(point, law.shape, law.dim, law.walls);
}

}  // namespace saddlefield::kernels
