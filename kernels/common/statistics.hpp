#pragma once

#include <cmath>
#include <cstddef>

// What one particle, or one block of sorted particles, adds to each sum behind the diagnostics.
// The loops are elsewhere: OpenMP on the CPU and Thrust on a GPU. Pointers refer to the memory of
// the processor that runs the loop.

#ifdef __CUDACC__
#define SF_ANYWHERE __host__ __device__
#define SF_UNROLLED
#else
#define SF_ANYWHERE
#define SF_UNROLLED _Pragma("GCC unroll 16")
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call the members of std::array.
namespace saddlefield::statistics {

inline constexpr double kPi = 3.14159265358979323846;

template <int Width>
struct Sums {
  static constexpr int kWidth = Width;
  double at[Width] = {};
};

SF_ANYWHERE inline double clamped(double value, double low, double high) {
  const double above = value > low ? value : low;
  return above < high ? above : high;
}

/// Coordinate k of particle i is `coordinates[k * stride + i]`. Null weights are all 1.
struct Particles {
  const double* coordinates = nullptr;
  const double* weights = nullptr;
  std::size_t stride = 0;
  int dim = 1;

  [[nodiscard]] SF_ANYWHERE double at(std::size_t i, int k) const {
    return coordinates[k * stride + i];
  }
  [[nodiscard]] SF_ANYWHERE double weight(std::size_t i) const {
    return weights != nullptr ? weights[i] : 1;
  }
  /// The coordinate along a grid's axis. A sphere's are its colatitude, if any, and longitude.
  [[nodiscard]] SF_ANYWHERE double on_axis(std::size_t i, int axis, bool sphere) const {
    if (!sphere) return at(i, axis);
    if (dim == 3 && axis == 0) return std::acos(clamped(at(i, 2), -1, 1));
    const double angle = std::atan2(at(i, 1), at(i, 0));
    return angle < 0 ? angle + 2 * kPi : angle;
  }
};

/// Weights and their squares.
struct WeightTerms {
  const double* weights;

  SF_ANYWHERE Sums<2> operator()(std::size_t i) const {
    return {{weights[i], weights[i] * weights[i]}};
  }
};

/// Other terms, each times its particle's weight.
template <class Terms>
struct Weighted {
  Terms terms;

  SF_ANYWHERE auto operator()(std::size_t i) const {
    auto sums = terms(i);
    SF_UNROLLED
    for (double& sum : sums.at) sum *= terms.cloud.weights[i];
    return sums;
  }
};

/// A coordinate and its square, about the first particle's, so that a far cloud keeps its digits.
struct LinearTerms {
  Particles cloud;
  int k;

  SF_ANYWHERE Sums<2> operator()(std::size_t i) const {
    const double offset = cloud.at(i, k) - cloud.at(0, k);
    return {{offset, offset * offset}};
  }
};

/// The cosine and sine of a coordinate in [0, period], to 1e-15, in arithmetic that vectorises.
struct CircularTerms {
  Particles cloud;
  int k;
  double half_angle_per_length;  ///< pi / period.

  SF_ANYWHERE Sums<2> operator()(std::size_t i) const {
    // Taylor series of a quarter of the angle from pi, which is then doubled twice.
    const double u = (cloud.at(i, k) * half_angle_per_length - kPi / 2) / 2;
    const double v = u * u;
    const double sine_tail =
        1. / 362880 - v * (1. / 39916800 - v * (1. / 6227020800 - v * (1. / 1307674368000)));
    const double cosine_tail =
        1. / 40320 - v * (1. / 3628800 - v * (1. / 479001600 - v * (1. / 87178291200)));
    const double sine = u * (1 - v * (1. / 6 - v * (1. / 120 - v * (1. / 5040 - v * sine_tail))));
    const double cosine = 1 - v * (1. / 2 - v * (1. / 24 - v * (1. / 720 - v * cosine_tail)));
    const double half_sine = 2 * sine * cosine;
    const double half_cosine = 1 - 2 * sine * sine;
    return {{2 * half_sine * half_sine - 1, -2 * half_sine * half_cosine}};
  }
};

/// A tile of the products of coordinates about `centre`. Indices past the last repeat it.
struct ProductTerms {
  static constexpr int kSide = 4;
  Particles cloud;
  const double* centre;
  int first_row, first_column;

  SF_ANYWHERE Sums<kSide * kSide> operator()(std::size_t i) const {
    double rows[kSide];
    double columns[kSide];
    SF_UNROLLED
    for (int k = 0; k < kSide; ++k) {
      const int row = first_row + k < cloud.dim ? first_row + k : cloud.dim - 1;
      const int column = first_column + k < cloud.dim ? first_column + k : cloud.dim - 1;
      rows[k] = cloud.at(i, row) - centre[row];
      columns[k] = cloud.at(i, column) - centre[column];
    }
    Sums<kSide * kSide> sums;
    SF_UNROLLED
    for (int k = 0; k < kSide * kSide; ++k) sums.at[k] = rows[k / kSide] * columns[k % kSide];
    return sums;
  }
};

/// Writes each particle's position along `direction`, or with none its angle on the unit circle.
struct Project {
  Particles cloud;
  const double* direction;
  double offset;
  double* positions;

  SF_ANYWHERE void operator()(std::size_t i) const {
    double position = direction == nullptr ? cloud.on_axis(i, 0, true) : offset;
    for (int k = 0; direction != nullptr && k < cloud.dim; ++k) {
      position += direction[k] * cloud.at(i, k);
    }
    positions[i] = position;
  }
};

/// Cells between increasing edges. `guide[s]` counts the inner edges in the slots before s.
struct Cells {
  const double* edges = nullptr;
  const int* guide = nullptr;
  int count = 1;
  int slots = 1;
  double low = 0;
  double slots_per_length = 0;

  [[nodiscard]] SF_ANYWHERE int slot_of(double value) const {
    return static_cast<int>(clamped((value - low) * slots_per_length, 0, slots - 1));
  }
  /// The last cell that starts at or before `value`, or else the first.
  [[nodiscard]] SF_ANYWHERE int cell_of(double value) const {
    const int slot = slot_of(value);
    int first = guide[slot];
    for (int last = guide[slot + 1]; last - first > 1;) {
      const int middle = (first + last) / 2;
      (edges[middle] <= value ? first : last) = middle;
    }
    return first + static_cast<int>((first + 1 < count) & (edges[first + 1] <= value));
  }
};

/// Sums of the powers 0 to 7 of each axis's coordinate in [-1, 1] within a panel: all that a
/// polynomial of a grid sees of a cloud. The last key holds the weight outside an open grid.
template <int Axes>
struct PanelTerms {
  static constexpr int kPowers = 8;
  static constexpr int kWidth = Axes == 1 ? kPowers : kPowers * kPowers;
  Particles cloud;
  Cells panels[Axes];
  bool sphere, open;

  [[nodiscard]] SF_ANYWHERE int keys() const {
    return panels[0].count * (Axes == 1 ? 1 : panels[Axes - 1].count) + 1;
  }
  /// Adds to the sums that `sums_of` gives for the particle's key.
  template <class SumsOf>
  SF_ANYWHERE void operator()(std::size_t i, SumsOf sums_of) const {
    double powers[Axes][kPowers];
    int key = 0;
    bool outside = false;
    SF_UNROLLED
    for (int axis = 0; axis < Axes; ++axis) {
      const double position = cloud.on_axis(i, axis, sphere);
      const int panel = panels[axis].cell_of(position);
      const double* edge = panels[axis].edges + panel;
      const double u = (2 * position - edge[0] - edge[1]) / (edge[1] - edge[0]);
      outside |= open && std::abs(u) > 1 + 1e-9;
      key = key * panels[axis].count + panel;
      double* power = powers[axis];
      power[0] = axis == 0 ? cloud.weight(i) : 1;
      power[1] = power[0] * u;
      power[2] = power[1] * u;
      power[3] = power[2] * u;
      SF_UNROLLED
      for (int k = 0; k < 4; ++k) power[4 + k] = power[k] * (u * u * (u * u));
    }
    double* sums = sums_of(outside ? keys() - 1 : key);
    SF_UNROLLED
    for (int k = 0; k < kWidth / kPowers; ++k) {
      const double factor = Axes == 1 ? 1 : powers[0][k];
      for (int l = 0; l < kPowers; ++l) sums[k * kPowers + l] += factor * powers[Axes - 1][l];
    }
  }
};

/// Each bin's weight and weighted coordinates, for a player with two axes. The outer bins also
/// take what lies beyond them.
struct BinTerms {
  static constexpr int kWidth = 4;
  Particles cloud;
  Cells bins[2];
  bool sphere;

  [[nodiscard]] SF_ANYWHERE int keys() const { return bins[0].count * bins[1].count; }
  template <class SumsOf>
  SF_ANYWHERE void operator()(std::size_t i, SumsOf sums_of) const {
    double* sums = sums_of(bins[0].cell_of(cloud.on_axis(i, 0, sphere)) * bins[1].count +
                           bins[1].cell_of(cloud.on_axis(i, 1, sphere)));
    sums[0] += cloud.weight(i);
    for (int k = 0; k < cloud.dim; ++k) sums[1 + k] += cloud.weight(i) * cloud.at(i, k);
  }
};

}  // namespace saddlefield::statistics
// NOLINTEND(modernize-avoid-c-arrays)
