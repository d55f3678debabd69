// The forms of a player's `init`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/arrays.hpp"
#include "io/keys.hpp"
#include "io/text.hpp"

namespace saddlefield::io {
namespace {

using Law = InitialLaw::Kind;

/// In the order of InitialLaw::Kind, from kUniform on.
std::vector<std::string> law_names() {
  return {"uniform", "normal", "von_mises", "point", "equilibrium"};
}

/// Refuses points that have no place on the domain. Others are wrapped or projected later.
void check_points(const Field& field, std::span<const double> points, const Domain& domain) {
  for (std::size_t i = 0; i < points.size() / domain.dim; ++i) {
    const std::span<const double> point = points.subspan(i * domain.dim, domain.dim);
    if (domain.kind == Domain::Kind::kSphere &&
        std::all_of(point.begin(), point.end(), [](double u) { return u == 0; })) {
      field.fail(fmt::format("puts point {} at 0, which has no direction on the sphere.", i));
    }
    for (std::size_t k = 0; domain.kind == Domain::Kind::kBox && k < domain.dim; ++k) {
      // A wall that went through float32 may lie just outside.
      const double slack = 1e-6 * std::max(std::abs(domain.low[k]), std::abs(domain.high[k]));
      if (point[k] < domain.low[k] - slack || point[k] > domain.high[k] + slack) {
        field.fail(
            fmt::format("puts point {} at {}, outside the box [{}, {}]. Move it, or widen "
                        "low and high.",
                        i, point[k], domain.low[k], domain.high[k]));
      }
    }
  }
}

/// `mean` or `at`: by default the origin or, on a sphere, the first axis.
std::vector<double> read_centre(const Field& field, const Domain& domain) {
  std::vector<double> centre = per_coordinate(field, domain.dim, 0);
  if (!field.present() && domain.kind == Domain::Kind::kSphere) centre.front() = 1;
  return centre;
}

std::vector<double> read_spread(const Field& field, std::size_t dim) {
  std::vector<double> spread = per_coordinate(field, dim, 1);
  if (*std::min_element(spread.begin(), spread.end()) < 0) field.fail("must be at least 0.");
  return spread;
}

/// Gaussian elimination meets a negative pivot exactly when the matrix is not semidefinite.
bool is_covariance(std::vector<double> matrix, std::size_t dim) {
  const double tolerance = 1e-12 * *std::max_element(matrix.begin(), matrix.end());
  const auto at = [&](std::size_t i, std::size_t j) -> double& { return matrix[i * dim + j]; };
  for (std::size_t k = 0; k < dim; ++k) {
    for (std::size_t j = 0; j < k; ++j) {
      if (std::abs(at(k, j) - at(j, k)) > tolerance) return false;
    }
  }
  for (std::size_t k = 0; k < dim && tolerance != 0; ++k) {
    const double pivot = at(k, k) + tolerance;
    if (pivot <= 0) return false;
    for (std::size_t i = k + 1; i < dim; ++i) {
      const double factor = at(k, i) / pivot;
      for (std::size_t j = i; j < dim; ++j) at(i, j) -= factor * at(k, j);
    }
  }
  return *std::min_element(matrix.begin(), matrix.end()) >= 0 || tolerance > 0;
}

void read_normal(const Field& field, std::size_t dim, InitialLaw& law) {
  field.allow_only({"law", "mean", "std", "cov"});
  law.mean = per_coordinate(field["mean"], dim, 0);
  law.std = read_spread(field["std"], dim);
  if (!field["cov"].present()) return;
  if (field["std"].present()) field.fail("has both std and cov. Keep one.");
  const Array cov = field["cov"].array();
  if (cov.shape.size() < 2) {
    law.std = read_spread(field["cov"], dim);
    for (double& variance : law.std) variance = std::sqrt(variance);
  } else if (cov.shape != std::vector{dim, dim} || !is_covariance(cov.values, dim)) {
    field["cov"].fail(
        fmt::format("must be a symmetric, positive semidefinite {0} x {0} matrix.", dim));
  } else {
    law.cov = cov.values;
  }
}

void read_uniform(const Field& field, const Domain& domain, InitialLaw& law) {
  field.allow_only({"law", "low", "high"});
  const bool bounded = domain.kind != Domain::Kind::kEuclidean;
  if (bounded && !field["low"].present() && !field["high"].present()) return;
  const auto bound = [&](const Field& given, const std::vector<double>& wall, double fallback) {
    return given.present() || wall.empty() ? per_coordinate(given, domain.dim, fallback) : wall;
  };
  law.low = bound(field["low"], domain.low, 0);
  law.high = bound(field["high"], domain.high, 1);
  if (!std::equal(law.low.begin(), law.low.end(), law.high.begin(), std::less_equal<>{})) {
    field.fail("has high below low.");
  }
}

void read_von_mises(const Field& field, const Domain& domain, InitialLaw& law) {
  field.allow_only({"law", "mean", "concentration"});
  if (domain.kind != Domain::Kind::kTorus && domain.kind != Domain::Kind::kSphere) {
    field.fail("is a von Mises law, which needs a torus or a sphere. Use a normal law here.");
  }
  law.mean = read_centre(field["mean"], domain);
  check_points(field["mean"], law.mean, domain);
  law.concentration = read_spread(field["concentration"], domain.dim);
  if (domain.kind == Domain::Kind::kSphere &&
      !describe_coordinates(law.concentration).is_number()) {
    field["concentration"].fail("must be one number on a sphere.");
  }
}

void read_named_law(const Field& field, const Domain& domain, InitialLaw& law) {
  law.kind = static_cast<Law>(field["law"].choice(law_names()) + 1);
  if (law.kind == Law::kUniform) read_uniform(field, domain, law);
  if (law.kind == Law::kNormal) read_normal(field, domain.dim, law);
  if (law.kind == Law::kVonMises) read_von_mises(field, domain, law);
  if (law.kind == Law::kEquilibrium) field.allow_only({"law"});
  if (law.kind == Law::kPoint) {
    field.allow_only({"law", "at"});
    law.mean = read_centre(field["at"], domain);
    check_points(field["at"], law.mean, domain);
  }
}

void read_particles(const Field& field, const Field& particles, Player& player) {
  const std::size_t dim = player.domain.dim;
  Array array = particles.file_array();
  if (dim > 1 && array.shape == std::vector{dim}) array.shape = {1, dim};
  if (dim == 1 && array.shape.size() == 2 && array.shape[0] == 1) array.shape = {array.shape[1]};
  const std::vector<std::size_t> shape = array.shape;
  Cloud cloud = to_cloud(std::move(array), field.where());
  if (cloud.dim != dim) {
    field.fail(fmt::format("has the shape {}, but dim is {}. Give a row of {} to each particle{}.",
                           shape_text(shape), dim, dim == 1 ? "one number" : "dim numbers",
                           cloud.size() == dim ? ": the array may need transposing"
                                               : fmt::format(", or set dim = {}", cloud.dim)));
  }
  check_points(field, cloud.coordinates, player.domain);
  player.n = cloud.size();
  player.init = {.kind = Law::kGiven, .particles = std::move(cloud)};
}

}  // namespace

void read_initial_law(const Field& field, Player& player) {
  const Value& value = field.value();
  player.init = {};
  if (!field.present()) {
    const bool whole_space = player.domain.kind == Domain::Kind::kEuclidean;
    player.init.kind = whole_space ? Law::kNormal : Law::kUniform;
    if (whole_space) read_normal(field, player.domain.dim, player.init);
  } else if (value.kind() == Value::Kind::kText && value.text().find('.') == std::string::npos) {
    // init = "uniform" is short for a table with that law alone.
    std::ignore = field.choice(law_names());
    const Value table = Value::table({{"law", value}});
    read_named_law(field.with(table), player.domain, player.init);
  } else if (value.is_number()) {
    field.fail(R"(must be a law or particles, as in { law = "point", at = 0 }.)");
  } else if (value.kind() != Value::Kind::kTable) {
    read_particles(field, field, player);
  } else if (field["law"].present()) {
    read_named_law(field, player.domain, player.init);
  } else {
    field.allow_only(
        {"law", "file", "weights", "low", "high", "mean", "std", "cov", "at", "concentration"});
    if (!field["file"].present()) {
      field.fail(R"(needs a law or a file, as in { law = "normal" } or { file = "x0.npy" }.)");
    }
    field.allow_only({"file", "weights"});
    read_particles(field, field["file"], player);
    if (const Field weights = field["weights"]; weights.present()) {
      set_weights(player.init.particles, weights.file_array(), weights.where());
    }
  }
}

Value describe_initial_law(const Player& player) {
  const InitialLaw& law = player.init;
  if (law.kind == Law::kDefault) return {};
  Value table;
  const auto add = [&](const char* name, const std::vector<double>& values) {
    if (!values.empty()) table.add(name, describe_coordinates(values));
  };
  if (law.kind == Law::kGiven) {
    const Cloud& cloud = law.particles;
    table.add("file", Value(Array{{cloud.size(), cloud.dim}, cloud.coordinates}));
    if (!cloud.weights.empty()) table.add("weights", Value(Array{{cloud.size()}, cloud.weights}));
    return table;
  }
  table.add("law", law_names()[static_cast<std::size_t>(law.kind) - 1]);
  add("low", law.low);
  add("high", law.high);
  add(law.kind == Law::kPoint ? "at" : "mean", law.mean);
  add("concentration", law.concentration);
  if (law.cov.empty()) {
    add("std", law.std);
  } else {
    table.add("cov", Value(Array{{player.domain.dim, player.domain.dim}, law.cov}));
  }
  return table;
}

}  // namespace saddlefield::io
