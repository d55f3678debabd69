// The keys of [x] and [y].
#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "io/keys.hpp"
#include "io/limits.hpp"
#include "io/stored_run.hpp"
#include "io/text.hpp"

namespace saddlefield::io {
namespace {

/// In the order of Domain::Kind.
std::vector<std::string> domain_names() { return {"euclidean", "torus", "sphere", "box"}; }

/// Whether the player is on the domain that the key is for. Elsewhere the key is refused.
bool applies(const Field& field, const Player& player, Domain::Kind kind) {
  if (player.domain.kind != kind && field.present()) {
    field.fail(fmt::format("is for the domain \"{}\" alone. Remove it, or change the domain.",
                           domain_names()[static_cast<std::size_t>(kind)]));
  }
  return player.domain.kind == kind;
}

void read_dim(const Field& field, Player& player) {
  const bool sphere = player.domain.kind == Domain::Kind::kSphere;
  const std::size_t fallback = sphere ? 3 : 1;
  player.domain.dim = field.present() ? field.count(1, kMostDim) : fallback;
  if (sphere && player.domain.dim == 1) {
    field.fail("must be at least 2 on a sphere: the ordinary one has dim = 3.");
  }
}

void read_period(const Field& field, Player& player) {
  if (!applies(field, player, Domain::Kind::kTorus)) return;
  Domain& domain = player.domain;
  domain.low.assign(domain.dim, 0);
  domain.high = per_coordinate(field, domain.dim, 2 * std::numbers::pi);
  if (*std::min_element(domain.high.begin(), domain.high.end()) <= 0) {
    field.fail("must be positive.");
  }
}

void read_low(const Field& field, Player& player) {
  if (!applies(field, player, Domain::Kind::kBox)) return;
  player.domain.low = per_coordinate(field, player.domain.dim, 0);
}

void read_high(const Field& field, Player& player) {
  if (!applies(field, player, Domain::Kind::kBox)) return;
  Domain& domain = player.domain;
  domain.high = per_coordinate(field, domain.dim, 1);
  if (!std::equal(domain.low.begin(), domain.low.end(), domain.high.begin(), std::less<>{})) {
    field.fail("must be above low in every coordinate.");
  }
}

void read_n(const Field& field, Player& player) {
  const std::size_t n = field.count(1, kMostParticles);
  if (player.init.kind == InitialLaw::Kind::kGiven && n != player.n) {
    field.fail(fmt::format("is {}, but init holds {} particles. Leave n out.", n, player.n));
  }
  player.n = n;
}

template <Domain::Kind kKind, std::vector<double> Domain::*kBound>
Value show_bound(const Player& player) {
  return player.domain.kind == kKind ? describe_coordinates(player.domain.*kBound) : Value();
}

}  // namespace

std::vector<double> per_coordinate(const Field& field, std::size_t dim, double fallback) {
  Array array = field.present() ? field.array() : Array{{}, {fallback}};
  if (array.shape.empty()) array.values.resize(dim, array.values.front());
  if (array.values.size() != dim) {
    field.fail(
        fmt::format("has the shape {}, but dim is {}. Give one number or one for each "
                    "coordinate, or change dim.",
                    shape_text(array.shape), dim));
  }
  return std::move(array.values);
}

Value describe_coordinates(const std::vector<double>& values) {
  if (values.empty()) return {};
  const bool same = std::equal(values.begin() + 1, values.end(), values.begin());
  return same ? Value(values.front()) : Value(values);
}

std::vector<Key> player_keys(Side side) {
  const auto key = [side](std::string name, std::string fallback, std::string meaning,
                          void (*read)(const Field&, Player&), Value (*write)(const Player&)) {
    const bool always_read = name != "n";
    return Key{side_name(side),
               std::move(name),
               std::move(fallback),
               std::move(meaning),
               [=](const Field& field, Experiment& experiment) {
                 read(field, side == Side::kX ? experiment.x : experiment.y);
               },
               [=](const Experiment& experiment) { return write(experiment.player(side)); },
               always_read};
  };
  return {key(
              "domain", "", "`euclidean`, `torus`, `sphere` (of radius 1) or `box` (reflecting)",
              [](const Field& field, Player& player) {
                player.domain.kind = static_cast<Domain::Kind>(field.choice(domain_names()));
              },
              [](const Player& player) {
                return Value(domain_names()[static_cast<std::size_t>(player.domain.kind)]);
              }),
          key("dim", "`1`; on a sphere, `3`",
              "Coordinates of a particle. A sphere of `dim` 3 lies in R^3", read_dim,
              [](const Player& player) { return Value(player.domain.dim); }),
          key("period", "`\"2*pi\"`", "A torus's period: one number, or one for each coordinate",
              read_period, show_bound<Domain::Kind::kTorus, &Domain::high>),
          key("low", "`0`", "A box's lower walls, likewise", read_low,
              show_bound<Domain::Kind::kBox, &Domain::low>),
          key("high", "`1`", "A box's upper walls, likewise", read_high,
              show_bound<Domain::Kind::kBox, &Domain::high>),
          key("init", "standard normal if `euclidean`, else uniform",
              "The initial law, or the initial particles", read_initial_law, describe_initial_law),
          key("n", "`1000`, or as many as `init` holds", "Particles", read_n,
              [](const Player& player) { return Value(player.n); })};
}

}  // namespace saddlefield::io
