#pragma once

// What the host and the kernels agree on. Like everything that is compiled at run time, this file
// includes no system header: users may lack them, and each slows every compilation.

#include "kernels/common/operations.hpp"

#ifdef __CUDACC__
#define SF_INLINE __host__ __device__ __forceinline__
#else
#define SF_INLINE inline __attribute__((always_inline))
#endif

namespace saddlefield::kernels {

using Index = long long;
using Word = unsigned int;
using Wide = unsigned long long;

/// A *team* works on this many particles at once: a warp on a GPU, a thread's vectors on a CPU.
constexpr int kLanes = 32;
/// Particles that share Philox blocks. Every array of particles is padded to a multiple of it.
constexpr int kGroup = 4 * kLanes;

constexpr int kMaxDim = 1024;
constexpr int kMaxReplicas = 65535;
constexpr int kMaxAxes = 3;

/// The most basis functions along one axis of a player's spectral expansion.
constexpr int max_modes(int axes) { return axes == 1 ? 513 : 161; }
constexpr int kMaxSpectralTerms = max_modes(2) * max_modes(2);

/// Which players a task serves, as bits.
constexpr int kSideX = 1;
constexpr int kSideY = 2;
constexpr int kBothSides = kSideX | kSideY;

/// The domains, in the order of Domain::Kind.
enum class Shape : unsigned char { kEuclidean, kTorus, kSphere, kBox };

/// A formula too long to compile, and the uniform values that any formula reads.
struct Code {
  const Instruction* instructions;
  const int* operands;
  const double* uniforms;
  int length;
};

/// `size` Fourier or Chebyshev functions of (coordinate - centre) * scale.
struct BasisAxis {
  int size;
  double centre;
  double scale;
};

/// Compressed rows.
struct SparseMatrix {
  const int* starts;
  const int* columns;
  const double* values;
  int rows;
};

/// A map from the opponent's moments M, of two axes, to the sum over r of A_r M B_r'.
struct FactoredMatrix {
  /// All the A and all the B, row-major. B's rows are padded with zeros to a multiple of kLanes.
  const double* values[2];
  int rank;
  bool crossed;  ///< Whether the rows of A belong to the player's second axis.
};

/// One player of one replica. Row k of any per-particle array starts at k * stride.
struct Flock {
  Index n;
  Index stride;
  /// A team moves one chunk of particles, and keeps its own partial sums.
  Index chunk_size;
  int chunks;
  /// Bank 0 holds the particles; bank 1 a trial step or the remembered past. A weighted cloud has
  /// its weights as one more coordinate.
  double* cloud[2];
  /// What the pair sweep reads of each bank, in the sweep's precision.
  void* features[2];
  /// The sweep adds to `slots` copies of each sum. The next move adds these up and clears them.
  double* sums;
  int slots;
  /// The sweep cuts the particles into `bands` of `band_size`.
  int bands;
  Index band_size;
  /// Moment 0 is the total weight. The others are means: separable features, then spectral ones.
  int moment_count;
  double* partials;  ///< Moment k of chunk c is at k * chunks + c.
  double* moments;
  double* averages;  ///< The moments' weighted means over time.
  /// The coefficient of each of this player's features: `mixing` times the opponent's moments.
  double* field;
  SparseMatrix mixing;
  FactoredMatrix factored;  ///< Gives the rest of the field, if `mixing` has too few rows.
  BasisAxis axes[kMaxAxes];
  /// Low and high for each coordinate: the domain's, and the box that the plan was checked for.
  const double* walls;
  const double* leash;
  Code feature_code;
  Code gradient_code;
  Code observable_code;
  /// Where observables, bounds and unwanted moments go, laid out like `partials`.
  double* report;
  /// The flock is the part of a cloud of `population` from `first_particle`, a multiple of kGroup.
  Index population;
  Index first_particle;
};

/// The coefficients of one step, for x and y.
struct Pace {
  double drift[2];   ///< Multiplies the gradient: -dt and eta dt.
  double noise[2];   ///< Multiplies a standard normal.
  double growth[2];  ///< A weight is multiplied by exp(growth * potential).
  double memory;     ///< The present's share in the average over time.
};

/// A replica's progress. It lives on the device, so that launches can be replayed unchanged.
struct alignas(64) Clock {
  Wide next;  ///< Steps begun so far.
  Wide stop;  ///< No step from this one on begins. A kernel sets 0 to call the host.
  Wide active;
  Wide first_paced;  ///< The step that entry 0 of the replica's `paces` belongs to.
};

struct Replica {
  Flock flock[2];
  Clock* clock;
  const Pace* paces;
  int pace_stride;  ///< 0 when all steps have one pace.
  Word number;      ///< Enters the address of its noise.
  Wide seed;
  /// The offset to the replica that this one is coupled with and stops with: 1, -1, or 0 for none.
  int partner;
  Code pair_code;
  /// When forms go through matrix products: a tile's values, and its sums in the sweep's precision.
  void* tile;
  void* tile_sums[2];
};

enum class Kernel : unsigned char {
  kGather,   ///< Partial sums to moments.
  kMix,      ///< Moments to the opponent's field.
  kSweep,    ///< Pair features to sums.
  kSlopes,   ///< A tile's forms to its slopes, between matrix products.
  kCollect,  ///< A tile's sums into the flock's.
  kMove,
  kRemember,
  kBounds,
  kObserve,
  kCouple,
};

/// Task flags.
constexpr int kTicks = 1;       ///< kGather: also begins the next step, or goes idle.
constexpr int kAlways = 2;      ///< Runs even between steps.
constexpr int kAverages = 4;    ///< kGather: the moments are those of the average over time.
constexpr int kMixes = 8;       ///< kGather by one team: also does kMix.
constexpr int kSteps = 16;      ///< kMove: takes a step. Otherwise only computes features.
constexpr int kDrifts = 32;     ///< kMove: only writes the drift, to bank `target`.
constexpr int kRemembers = 64;  ///< kMove: only computes the pair features of bank 1.

enum class Coupling : unsigned char { kSynchronous, kMixed, kMaximal };

/// One launch of a kernel, for every replica.
struct Task {
  Kernel kernel;
  int teams;
  int sides;
  int flags;
  /// kMove: steps from bank `base`, along the gradient at bank `probe`, to bank `target`.
  int base;
  int probe;
  int target;
  /// kMove: a step is made of `parts` equal moves, each with its own noise.
  int part;
  int parts;
  /// kSweep: the bank of each player's features, and the first of the diagonals of tiles.
  int bank[2];
  int first_diagonal;
  /// kSlopes, kCollect: the tile's first particle and size on each side.
  Index origin[2];
  int extent[2];
  /// kCouple. A `delta` of 0 follows the noise.
  Coupling coupling;
  double delta;
};

/// A value that the pair formula takes from both particles at once: the sum over `width` features
/// from each side's `first`, of u v or of (u + v)^2.
struct Form {
  bool is_distance;
  int first[2];
  int width;
  /// Where each square's factor starts among the pair code's uniforms, or -1 when all are 1.
  int factors;
};

/// Sums that a player keeps: over its opponents, one output of the pair formula times each of
/// `width` of the opponent's features.
struct Tally {
  int channel;
  int first_feature;
  int width;
  int first_sum;
};

}  // namespace saddlefield::kernels
