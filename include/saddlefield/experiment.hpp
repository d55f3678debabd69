#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield {

/// The law that a player's particles start from. Vectors hold one value a coordinate.
/// A draw that falls outside the domain is wrapped, reflected or projected into it.
struct InitialLaw {
  enum class Kind : std::uint8_t {
    kDefault,      ///< Standard normal in the whole space, and uniform on any other domain.
    kUniform,      ///< Between `low` and `high`; over the whole domain when they are empty.
    kNormal,       ///< `mean`, with `std` or, when it is not empty, `cov` (dim x dim).
    kVonMises,     ///< `mean` and `concentration`; von Mises-Fisher on a sphere.
    kPoint,        ///< All at `mean`.
    kEquilibrium,  ///< The regularised equilibrium.
    kGiven,        ///< `particles`.
  };

  Kind kind = Kind::kDefault;
  std::vector<double> low, high, mean, std, cov, concentration;
  Cloud particles;
};

struct Player {
  Domain domain;
  std::size_t n = 1000;
  InitialLaw init;
};

/// A number, or a formula of the time `t`.
struct Schedule {
  double value = 1;     ///< At t = 0.
  std::string formula;  ///< Empty for a constant.
};

enum class Algorithm : std::uint8_t {
  kLangevin,       ///< Simultaneous Euler-Maruyama.
  kAlternating,    ///< One player moves, then the other answers in `inner_steps` steps.
  kAveraged,       ///< Each plays against the other's past, weighted by t^`average_power`.
  kExtragradient,  ///< Gradients are taken after a trial step.
  kWeighted,       ///< Wasserstein-Fisher-Rao: particles also gain and lose weight.
  kMirrorProx,     ///< kWeighted with a trial step.
};

struct Dynamics {
  Schedule beta;
  Schedule eta;
  /// Left out: chosen from the payoff's curvature and eta.
  std::optional<Schedule> dt;
  /// The run's length. `steps` wins when it is set.
  double time = 10;
  std::optional<std::uint64_t> steps;
  std::uint64_t seed = 0;
  std::size_t replicas = 1;
  Algorithm algorithm = Algorithm::kLangevin;
  /// kAlternating: the steps that the faster player takes for each one of the slower player.
  std::size_t inner_steps = 1;
  double average_power = 0;
  /// kWeighted, kMirrorProx: a step multiplies a weight of x by exp(-weight_rate dt potential).
  double weight_rate = 1;
  /// Accepts a dt past the stability limit, for studies of the discrete map.
  bool allow_unstable = false;
};

enum class DeviceKind : std::uint8_t { kAuto, kCpu, kCuda };
enum class Method : std::uint8_t { kAuto, kPairwise, kSeparable, kSpectral };
enum class Precision : std::uint8_t { kMixed, kDouble };

struct Compute {
  DeviceKind device = DeviceKind::kAuto;
  Method method = Method::kAuto;
  Precision precision = Precision::kMixed;
  double tolerance = 1e-6;  ///< Spectral drift error, relative to the largest drift.
  int threads = 0;          ///< 0: all that the process may use.
};

struct Output {
  /// Steps between rows. Left out: chosen so that diagnostics cost under a quarter of the run.
  std::optional<std::uint64_t> every;
  /// Left out: every diagnostic that applies.
  std::optional<std::vector<std::string>> diagnostics;
  /// Left out: by wall-clock time.
  std::optional<std::uint64_t> checkpoint_every;
  std::size_t snapshots = 0;
};

/// A formula of one player whose mean over the cloud is recorded.
struct Observable {
  std::string name;
  std::string formula;
};

/// A game and how to simulate it. The fields mirror the keys of the experiment file.
struct Experiment {
  std::string payoff;
  std::map<std::string, Array> params;
  /// From a name ("r2") or a signature ("V(u)") to its formula.
  std::map<std::string, std::string> define;
  Player x;
  Player y;
  Dynamics dynamics;
  Compute compute;
  Output output;
  std::vector<Observable> observe;
  /// For messages: from a dotted key to where it was written, such as "game.toml:4".
  std::map<std::string, std::string> origins;

  [[nodiscard]] const Player& player(Side side) const { return side == Side::kX ? x : y; }

  /// The start of a message about a key: "game.toml:4: payoff", or the key alone.
  [[nodiscard]] std::string where(const std::string& key) const {
    const auto found = origins.find(key);
    return found == origins.end() ? key : found->second + ": " + key;
  }
};

}  // namespace saddlefield
