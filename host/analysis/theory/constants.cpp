#include "analysis/theory/constants.hpp"

#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

double not_negative(const io::Field& field) {
  const double value = field.number();
  if (value < 0) field.fail("must not be negative.");
  return value;
}

CurvatureProfile read_profile(const io::Field& table, const std::string& player,
                              const Domain& domain) {
  check_certifiable(domain, table.where());
  const io::Field m = table["m_" + player];
  if (domain.kind == Domain::Kind::kTorus) return CurvatureProfile::torus(domain, not_negative(m));
  const double kappa = table["kappa_" + player].positive();
  const double radius = not_negative(table["R"]);
  return {.kappa = kappa, .m = radius > 0 || m.present() ? not_negative(m) : 0, .radius = radius};
}

}  // namespace

std::vector<std::string> constant_keys() {
  return {"kappa_x", "kappa_y", "m_x", "m_y", "R", "L_X", "L_Y"};
}

ContractionConstants read_constants(const io::Field& table, const Domain& x, const Domain& y) {
  return {read_profile(table, "x", x), read_profile(table, "y", y), not_negative(table["L_X"]),
          not_negative(table["L_Y"])};
}

double read_extent(const io::Field& table) {
  constexpr double kDefaultExtent = 5;
  return table["extent"].present() ? table["extent"].positive() : kDefaultExtent;
}

io::Value to_value(const ContractionConstants& constants) {
  const auto& [x, y, l_x, l_y] = constants;
  io::Value table = io::Value::table();
  if (!x.compact) table.add("kappa_x", x.kappa);
  if (!y.compact) table.add("kappa_y", y.kappa);
  table.add("m_x", x.m);
  table.add("m_y", y.m);
  if (!x.compact || !y.compact) table.add("R", x.compact ? y.radius : x.radius);
  table.add("L_X", l_x);
  table.add("L_Y", l_y);
  return table;
}

void check_certifiable(const Domain& domain, const std::string& place) {
  if (domain.kind == Domain::Kind::kEuclidean || domain.kind == Domain::Kind::kTorus) return;
  throw InputError(place + " needs players on the whole space or on a torus: no contraction " +
                   "certificate is known to saddlefield for a box or a sphere.");
}

}  // namespace saddlefield::theory
