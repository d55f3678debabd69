#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "engine/frame.hpp"
#include "plan/ladder.hpp"

namespace saddlefield::engine {

/// An expansion, or why a rung has none.
struct Fit {
  std::shared_ptr<const plan::Expansion> expansion;
  std::string refusal;
};

/// Fits the spectral rungs of a ladder, and remembers recent fits. What it answers never depends on
/// what it remembers.
class Expansions {
 public:
  Expansions(const plan::Ladder& ladder, const Experiment& experiment);

  /// A fit may cost as much as `patience` steps that sweep instead, and must then beat such a step.
  /// An infinite patience accepts any fit.
  Fit fit(std::size_t rung, const std::vector<double>& parameters, const Frame& frame,
          double patience);

 private:
  using Key =
      std::tuple<std::size_t, std::vector<double>, std::array<std::vector<plan::Interval>, 2>>;

  [[nodiscard]] double step_seconds(const plan::Plan& plan, const plan::SpectralSize& size) const;

  const plan::Ladder& ladder_;
  double tolerance_;
  std::array<std::size_t, 2> counts_;
  std::map<Key, std::shared_ptr<const plan::Expansion>> known_;
};

/// The patience of a first review, and the most of any later one.
inline constexpr double kFullPatience = 100;

}  // namespace saddlefield::engine
