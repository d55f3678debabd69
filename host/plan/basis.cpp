#include "plan/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace saddlefield::plan {

using std::numbers::pi;

kernels::BasisAxis AxisBasis::for_kernels() const {
  const double width = interval_.high - interval_.low;
  if (interval_.periodic) return {size_, 0, 2 * pi / width};
  return {size_, interval_.low + width / 2, 2 / width};
}

double AxisBasis::node(int j) const {
  const kernels::BasisAxis axis = for_kernels();
  return axis.centre +
         (interval_.periodic ? 2 * pi * j / size_ : std::cos(pi * (j + 0.5) / size_)) / axis.scale;
}

std::vector<double> AxisBasis::analysis() const {
  // Every angle is a whole number of steps of pi / (2 size), reduced before it is rounded.
  const int steps = 4 * size_;
  std::vector<double> cosines(steps);
  for (int step = 0; step < steps; ++step) cosines[step] = std::cos(2 * pi * step / steps);
  std::vector<double> matrix;
  for (int k = 0; k < size_; ++k) {
    const int to_sine = k > 0 && k % 2 == 0 ? 3 * size_ : 0;
    for (int j = 0; j < size_; ++j) {
      const int step = interval_.periodic ? 4 * ((k + 1) / 2) * j + to_sine : k * (2 * j + 1);
      matrix.push_back((k == 0 ? 1.0 : 2.0) / size_ * cosines[step % steps]);
    }
  }
  return matrix;
}

double AxisBasis::at(int k, double u, bool slope) const {
  const kernels::BasisAxis axis = for_kernels();
  const double t = (u - axis.centre) * axis.scale;
  if (interval_.periodic) {
    const int frequency = (k + 1) / 2;
    const bool is_sine = k > 0 && k % 2 == 0;
    if (!slope) return is_sine ? std::sin(frequency * t) : std::cos(frequency * t);
    return frequency * axis.scale * (is_sine ? std::cos(frequency * t) : -std::sin(frequency * t));
  }
  const double angle = std::acos(std::clamp(t, -1 + 1e-16, 1 - 1e-16));
  return slope ? axis.scale * k * std::sin(k * angle) / std::sin(angle) : std::cos(k * angle);
}

double AxisBasis::steepness(int k) const {
  return for_kernels().scale * (interval_.periodic ? (k + 1) / 2 : 2 * k);
}

}  // namespace saddlefield::plan
