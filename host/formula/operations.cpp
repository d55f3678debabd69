#include "formula/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace saddlefield::formula {
namespace {

Id squared(Graph& g, Id u) { return g.multiply(u, u); }
Id flat(Graph& /*graph*/, Id /*u*/, Id /*v*/) { return Graph::kZero; }

/// Half of 1 + sign(u - v): at a tie the two arguments of min or max share the slope equally.
Id share(Graph& g, Id u, Id v) {
  return g.times(0.5, g.add(Graph::kOne, g.apply(Op::kSign, g.subtract(u, v))));
}

/// The slope of max(u, v) in u. Against a uniform it is that of relu, and so 0 at the kink.
Id max_slope(Graph& g, Id u, Id v) {
  return g.is_uniform(u) || g.is_uniform(v) ? g.apply(Op::kStep, g.subtract(u, v)) : share(g, u, v);
}

Id power_slope(Graph& g, Id u, Id v) {
  return g.multiply(v, g.apply(Op::kPowOrZero, u, g.subtract(v, Graph::kOne)));
}

Id exponent_slope(Graph& g, Id u, Id v) {
  return g.multiply(g.apply(Op::kPow, u, v), g.apply(Op::kLog, u));
}

double step_value(double u) { return std::isnan(u) ? u : static_cast<double>(u > 0); }

constexpr std::array kOperations{
    Operation{.op = Op::kInverse,
              .name = "inverse",
              .value = [](double u, double) { return 1 / u; },
              .slope = [](Graph& g, Id u,
                          Id) { return g.times(-1, squared(g, g.apply(Op::kInverse, u))); },
              .cost = 5,
              .spelled = false},
    Operation{
        .op = Op::kSqrt,
        .name = "sqrt",
        .value = [](double u, double) { return std::sqrt(u); },
        .slope = [](Graph& g, Id u, Id) { return g.times(0.5, g.apply(Op::kRsqrtOrZero, u)); },
        .cost = 8},
    Operation{
        .op = Op::kRsqrt,
        .name = "rsqrt",
        .value = [](double u, double) { return 1 / std::sqrt(u); },
        .slope = [](Graph& g, Id u, Id) { return g.times(-0.5, g.power(u, g.constant(-1.5))); },
        .cost = 5,
        .spelled = false},
    Operation{.op = Op::kRsqrtOrZero,
              .name = "rsqrt_or_zero",
              .value = [](double u, double) { return u == 0 ? 0 : 1 / std::sqrt(u); },
              .slope =
                  [](Graph& g, Id u, Id) {
                    return g.times(-0.5, g.power(g.apply(Op::kRsqrtOrZero, u), g.constant(3)));
                  },
              .cost = 7,
              .spelled = false},
    Operation{.op = Op::kExp,
              .name = "exp",
              .value = [](double u, double) { return std::exp(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kExp, u); },
              .cost = 13},
    Operation{.op = Op::kExp2,
              .name = "exp2",
              .value = [](double u, double) { return std::exp2(u); },
              .slope = [](Graph& g, Id u,
                          Id) { return g.times(std::numbers::ln2, g.apply(Op::kExp2, u)); },
              .cost = 12,
              .spelled = false},
    Operation{.op = Op::kLog,
              .name = "log",
              .value = [](double u, double) { return std::log(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kInverse, u); },
              .cost = 24},
    Operation{.op = Op::kSin,
              .name = "sin",
              .value = [](double u, double) { return std::sin(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kCos, u); },
              .cost = 16},
    Operation{.op = Op::kCos,
              .name = "cos",
              .value = [](double u, double) { return std::cos(u); },
              .slope = [](Graph& g, Id u, Id) { return g.times(-1, g.apply(Op::kSin, u)); },
              .cost = 16},
    Operation{.op = Op::kTan,
              .name = "tan",
              .value = [](double u, double) { return std::tan(u); },
              .slope = [](Graph& g, Id u,
                          Id) { return g.add(Graph::kOne, squared(g, g.apply(Op::kTan, u))); },
              .cost = 35},
    Operation{.op = Op::kSinh,
              .name = "sinh",
              .value = [](double u, double) { return std::sinh(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kCosh, u); },
              .cost = 30},
    Operation{.op = Op::kCosh,
              .name = "cosh",
              .value = [](double u, double) { return std::cosh(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kSinh, u); },
              .cost = 22},
    Operation{.op = Op::kTanh,
              .name = "tanh",
              .value = [](double u, double) { return std::tanh(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kSech2, u); },
              .cost = 25},
    Operation{.op = Op::kSech2,
              .name = "sech2",
              .value = [](double u, double) { return std::pow(std::cosh(u), -2); },
              .slope =
                  [](Graph& g, Id u, Id) {
                    return g.times(-2, g.multiply(g.apply(Op::kTanh, u), g.apply(Op::kSech2, u)));
                  },
              .cost = 20,
              .spelled = false},
    Operation{.op = Op::kAtan,
              .name = "atan",
              .value = [](double u, double) { return std::atan(u); },
              .slope = [](Graph& g, Id u,
                          Id) { return g.apply(Op::kInverse, g.add(Graph::kOne, squared(g, u))); },
              .cost = 40},
    Operation{.op = Op::kErf,
              .name = "erf",
              .value = [](double u, double) { return std::erf(u); },
              .slope =
                  [](Graph& g, Id u, Id) {
                    return g.times(2 * std::numbers::inv_sqrtpi,
                                   g.apply(Op::kExp, g.times(-1, squared(g, u))));
                  },
              .cost = 50},
    Operation{.op = Op::kAbs,
              .name = "abs",
              .value = [](double u, double) { return std::abs(u); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kSign, u); },
              .kinked = true},
    Operation{.op = Op::kSign,
              .name = "sign",
              .value = [](double u, double) { return step_value(u) - step_value(-u); },
              .slope = flat,
              .cost = 4,
              .spelled = false,
              .kinked = true},
    Operation{.op = Op::kRelu,
              .name = "relu",
              .value = [](double u, double) { return u < 0 ? 0 : u; },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kStep, u); },
              .kinked = true},
    Operation{.op = Op::kStep,
              .name = "step",
              .value = [](double u, double) { return step_value(u); },
              .slope = flat,
              .cost = 3,
              .spelled = false,
              .kinked = true},
    Operation{.op = Op::kSigmoid,
              .name = "sigmoid",
              .value = [](double u, double) { return 1 / (1 + std::exp(-u)); },
              .slope = [](Graph& g, Id u,
                          Id) { return g.times(0.25, g.apply(Op::kSech2, g.times(0.5, u))); },
              .cost = 19},
    Operation{.op = Op::kSoftplus,
              .name = "softplus",
              .value = [](double u,
                          double) { return std::max(u, 0.0) + std::log1p(std::exp(-std::abs(u))); },
              .slope = [](Graph& g, Id u, Id) { return g.apply(Op::kSigmoid, u); },
              .cost = 45},
    Operation{.op = Op::kRoundToFloat,
              .name = "round_to_float",
              .value = [](double u, double) { return double{static_cast<float>(u)}; },
              .slope = [](Graph&, Id, Id) { return Graph::kOne; },
              .cost = 2,
              .spelled = false},
    Operation{.op = Op::kMin,
              .name = "min",
              .value = [](double u, double v) { return std::isnan(v) ? v : std::min(u, v); },
              .slope = [](Graph& g, Id u, Id v) { return max_slope(g, v, u); },
              .second_slope = max_slope,
              .kinked = true},
    Operation{.op = Op::kMax,
              .name = "max",
              .value = [](double u, double v) { return std::isnan(v) ? v : std::max(u, v); },
              .slope = max_slope,
              .second_slope = [](Graph& g, Id u, Id v) { return max_slope(g, v, u); },
              .kinked = true},
    Operation{.op = Op::kPow,
              .name = "pow",
              .value = [](double u, double v) { return std::pow(u, v); },
              .slope = power_slope,
              .second_slope = exponent_slope,
              .cost = 42,
              .spelled = false},
    Operation{.op = Op::kPowOrZero,
              .name = "pow_or_zero",
              .value = [](double u, double v) { return u == 0 && v < 0 ? 0 : std::pow(u, v); },
              .slope = power_slope,
              .second_slope = exponent_slope,
              .cost = 45,
              .spelled = false},
};

static_assert(std::ranges::is_sorted(kOperations, {}, &Operation::op) &&
              kOperations.size() ==
                  static_cast<std::size_t>(Op::kOutput) - static_cast<std::size_t>(Op::kInverse));

}  // namespace

std::span<const Operation> operations() { return kOperations; }

}  // namespace saddlefield::formula
