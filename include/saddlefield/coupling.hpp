#pragma once

#include <cstdint>
#include <optional>

#include "saddlefield/experiment.hpp"

namespace saddlefield {

/// How the noise of a second copy of the particle system is tied to the first's. Particle i of one
/// copy is paired with particle i of the other. Each copy alone has the law of an ordinary run.
struct Coupling {
  enum class Kind : std::uint8_t {
    kSynchronous,  ///< The same noise.
    kMixed,        ///< Mirrored noise beyond `delta`, the same below `delta` / 2, a blend between.
    kMaximal,      ///< Pairs land on one point as often as possible, and are mirrored otherwise.
  };

  Kind kind = Kind::kMaximal;
  /// Left out: four times the deviation of the player's noise in one step. Pairs jump across a
  /// much smaller one.
  std::optional<double> delta;
  /// The second copy's initial laws. Its draws are independent of the first's.
  InitialLaw x;
  InitialLaw y;
};

}  // namespace saddlefield
