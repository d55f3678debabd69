// The plain C++ peer: two OpenMP loops over structure-of-arrays data, one for each player.
// plain.py compiles it once for each PAYOFF and REAL, with -O3 -ffast-math -march=native.
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#ifndef PAYOFF
#define PAYOFF gauss3
#define REAL float
#endif

namespace plain {

using Real = REAL;
template <std::size_t kDim>
using Point = std::array<Real, kDim>;

template <std::size_t kDim>
struct Gradient {
  static constexpr std::size_t kSize = kDim;
  Point<kDim> x, y;
};

/// The gradient of phi(|x - y|^2), given twice phi'.
template <std::size_t kDim, class Slope>
Gradient<kDim> radial(const Point<kDim>& x, const Point<kDim>& y, Slope slope) {
  Real square = 0;
  for (std::size_t k = 0; k < kDim; ++k) square += (x[k] - y[k]) * (x[k] - y[k]);
  const Real weight = slope(square);
  Gradient<kDim> result;
  for (std::size_t k = 0; k < kDim; ++k) {
    result.x[k] = weight * (x[k] - y[k]);
    result.y[k] = -result.x[k];
  }
  return result;
}

inline Gradient<3> gauss3(const Point<3>& x, const Point<3>& y) {
  return radial(x, y, [](Real s) { return -std::exp(-s / 2); });
}

inline Gradient<8> softdist8(const Point<8>& x, const Point<8>& y) {
  return radial(x, y, [](Real s) { return 1 / std::sqrt(1 + s); });
}

inline Gradient<2> cauchy2(const Point<2>& x, const Point<2>& y) {
  return radial(x, y, [](Real s) { return -2 / ((1 + s) * (1 + s)); });
}

inline Gradient<3> laplace3(const Point<3>& x, const Point<3>& y) {
  return radial(x, y, [](Real s) {
    const Real distance = std::sqrt(s + Real(1e-30));
    return -std::exp(-distance) / distance;
  });
}

inline Gradient<2> power2(const Point<2>& x, const Point<2>& y) {
  return radial(x, y, [](Real s) { return Real(0.6) * std::exp(Real(-0.7) * std::log(1 + s)); });
}

inline Gradient<2> vonmises2(const Point<2>& x, const Point<2>& y) {
  // g++ merges sin(u) and cos(u) into a call that it cannot vectorise.
  const auto cosine = [](Real u) { return std::sin(u + std::numbers::pi_v<Real> / 2); };
  const Real weight = std::exp(cosine(x[0] - y[0]) + cosine(x[1] - y[1]));
  const Real first = weight * std::sin(x[0] - y[0]);
  const Real second = weight * std::sin(x[1] - y[1]);
  return {{-first, -second}, {first, second}};
}

inline Gradient<4> logistic4(const Point<4>& x, const Point<4>& y) {
  const Real weight = 1 / (1 + std::exp(-(x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3])));
  return {{weight * y[0], weight * y[1], weight * y[2], weight * y[3]},
          {weight * x[0], weight * x[1], weight * x[2], weight * x[3]}};
}

inline Gradient<1> wave1(const Point<1>& x, const Point<1>& y) {
  const Real weight = std::cos(x[0] * y[0]);
  return {{weight * y[0]}, {weight * x[0]}};
}

inline Gradient<2> neuron2(const Point<2>& x, const Point<2>& y) {
  const Real value = std::tanh(x[0] * y[0] + x[1]);
  const Real slope = y[1] * (1 - value * value);
  return {{slope * y[0], slope}, {slope * x[0], value}};
}

constexpr std::size_t kDim = decltype(PAYOFF({}, {}))::kSize;

/// Writes the mean of `gradient(own, other)` over the others. Arrays are (kDim, n).
template <class OneSide>
void mean_gradient(const Real* own, const Real* others, std::size_t n, Real* means,
                   OneSide gradient) {
#pragma omp parallel for
  for (std::size_t i = 0; i < n; ++i) {
    Point<kDim> point;
    Point<kDim> sum{};
    for (std::size_t k = 0; k < kDim; ++k) point[k] = own[k * n + i];
    for (std::size_t j = 0; j < n; ++j) {
      Point<kDim> other;
      for (std::size_t k = 0; k < kDim; ++k) other[k] = others[k * n + j];
      const Point<kDim> term = gradient(point, other);
      for (std::size_t k = 0; k < kDim; ++k) sum[k] += term[k];
    }
    for (std::size_t k = 0; k < kDim; ++k) means[k * n + i] = sum[k] / static_cast<Real>(n);
  }
}

extern "C" void mean_gradients(const Real* x, const Real* y, std::size_t n, Real* for_x,
                               Real* for_y) {
  using Argument = const Point<kDim>&;
  mean_gradient(x, y, n, for_x, [](Argument own, Argument other) { return PAYOFF(own, other).x; });
  mean_gradient(y, x, n, for_y, [](Argument own, Argument other) { return PAYOFF(other, own).y; });
}

}  // namespace plain
