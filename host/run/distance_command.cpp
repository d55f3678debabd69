#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/words.hpp"
#include "formula/scalar.hpp"
#include "io/arrays.hpp"
#include "io/value.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/distance.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::commands {
namespace {

std::string source_name(const ArraySource& source, const std::string& role) {
  const auto* path = std::get_if<std::filesystem::path>(&source);
  return path != nullptr ? path->string() : role;
}

Array source_array(const ArraySource& source) {
  const auto* path = std::get_if<std::filesystem::path>(&source);
  return path != nullptr ? io::read_array(*path) : std::get<Array>(source);
}

Cloud source_cloud(const ArraySource& points, const std::optional<ArraySource>& weights,
                   const std::string& role) {
  Cloud cloud = io::to_cloud(source_array(points), source_name(points, role));
  if (weights) {
    io::set_weights(cloud, source_array(*weights), source_name(*weights, "the weights of " + role));
  }
  return cloud;
}

Domain requested_domain(const DistanceRequest& request) {
  if (request.domain == "euclidean" || request.domain == "box") return {};
  if (request.domain == "sphere") return {.kind = Domain::Kind::kSphere};
  if (request.domain != "torus") {
    const auto near = nearest_word(request.domain, {"euclidean", "torus", "sphere", "box"});
    throw InputError(fmt::format("--domain is \"{}\". {}Choose euclidean, torus, sphere or box.",
                                 request.domain, near ? "Did you mean " + *near + "? " : ""));
  }
  const double period = formula::constant_value(request.period, "--period");
  if (!(period > 0) || std::isinf(period)) {
    throw InputError(fmt::format("--period is {}, but it must be positive and finite.", period));
  }
  return {.kind = Domain::Kind::kTorus, .low = {0}, .high = {period}};
}

}  // namespace

Result distance(const DistanceRequest& request, const Options& /*options*/) {
  Domain domain = requested_domain(request);
  if (domain.kind != Domain::Kind::kTorus && request.period != DistanceRequest{}.period) {
    throw InputError("--period applies only on a torus. Add --domain torus, or leave it out.");
  }
  const Cloud a = source_cloud(request.a, request.weights_a, "the first cloud");
  const Cloud b = source_cloud(request.b, request.weights_b, "the second cloud");
  if (a.dim != b.dim) {
    throw InputError(
        fmt::format("{} has {} coordinates a point, but {} has {}. Each row must be one point.",
                    source_name(request.a, "the first cloud"), a.dim,
                    source_name(request.b, "the second"), b.dim));
  }
  domain.dim = a.dim;
  if (domain.kind == Domain::Kind::kTorus) {
    domain.low.assign(a.dim, 0);
    domain.high.resize(a.dim, double{domain.high[0]});
  }
  const Distances found = saddlefield::distance(a, b, domain);
  const double w1 = found.w1.value_or(0);
  const double w2 = found.w2.value_or(0);
  const char* relation = found.exact ? "=" : ">=";
  return {.json = io::to_json(io::Value::table(
              {{"w1", w1}, {"w2", w2}, {"method", found.method}, {"exact", found.exact}})),
          .text = fmt::format("W1 {0} {1:.12g}\nW2 {0} {2:.12g}\nMethod: {3}\n", relation, w1, w2,
                              found.method)};
}

}  // namespace saddlefield::commands
