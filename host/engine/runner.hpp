#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "engine/summary.hpp"

namespace saddlefield::engine {

/// What the replicas of one experiment share.
struct Member {
  formula::Game game;
  Timetable timetable;
  std::uint64_t total_steps;
};

/// The host's record of one replica.
struct Runner {
  static constexpr std::size_t kUnplaced = std::numeric_limits<std::size_t>::max();

  std::shared_ptr<const Member> member;
  std::size_t number = 0;  ///< Among its experiment's replicas.
  int partner = 0;

  std::uint64_t step = 0;
  double time = 0;
  Choice choice{.rung = kUnplaced};
  /// Rungs before this one once gave a value that was not finite.
  std::size_t first_rung = 0;
  Frame frame;
  std::uint64_t last_review = 0;
  std::uint64_t next_review = 0;
  double error = 0;  ///< The largest that a review has measured.
  std::optional<std::string> failure;

  /// The state that a failed step is replayed from, beside the spare bank of particles.
  std::uint64_t kept_step = 0;
  double kept_time = 0;
  std::array<std::vector<double>, 2> kept_averages;

  [[nodiscard]] bool is_placed() const { return choice.rung != kUnplaced; }
};

}  // namespace saddlefield::engine
