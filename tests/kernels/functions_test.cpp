// The bounds that kernels/common/functions.hpp states, against the C library in long double.

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "kernels/vector_targets.hpp"

namespace saddlefield::kernels {

INSTANTIATE_TEST_SUITE_P(, EveryVector, testing::Values("avx512", "avx2", "portable"),
                         [](const auto& target) { return std::string(target.param); });

namespace {

using Exact = long double;

struct Function {
  std::string call;  ///< An expression in `u`.
  std::function<Exact(Exact)> exact;
  /// The error may be (constant + slope |u|) eps.
  double constant, slope;
  double widest_float, widest_double;
  bool absolute = false;
  bool positive = false;
};

std::vector<Function> functions() {
  const auto sech2 = [](Exact u) { return 1 / (coshl(u) * coshl(u)); };
  return {{"exp2(u)", exp2l, 3, 0, 125, 1021},
          {"exp(u)", expl, 3, 1, 86, 707},
          {"log(u)", logl, 3, 0, 1e37, 1e307, false, true},
          {"rsqrt(u)", [](Exact u) { return 1 / sqrtl(u); }, 4, 0, 1e37, 1e307, false, true},
          {"sin(u)", sinl, 2, 0, 1e4, 1e8, true},
          {"cos(u)", cosl, 2, 0, 1e4, 1e8, true},
          {"sinh(u)", sinhl, 16, 2, 86, 707},
          {"cosh(u)", coshl, 16, 2, 86, 707},
          {"tanh(u)", tanhl, 16, 0, 1e38, 1e307},
          {"sech2(u)", sech2, 16, 2, 43, 353},
          {"sigmoid(u)", [](Exact u) { return 1 / (1 + expl(-u)); }, 16, 2, 86, 707},
          {"softplus(u)", [](Exact u) { return log1pl(expl(u)); }, 16, 2, 86, 707},
          {"pow(u, V(-3))", [](Exact u) { return powl(u, -3); }, 4 + 12 * 28, 0, 1e12, 1e12},
          {"atan(u)", atanl, 4, 0, 1e38, 1e308},
          {"erf(u)", erfl, 4, 0, 1e38, 1e308}};
}

/// Half are even over the range, or over [-4, 4] if it is vast; half are even in their logarithm.
template <class T>
std::vector<T> arguments_for(const Function& function) {
  const double widest = sizeof(T) == 4 ? function.widest_float : function.widest_double;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  std::vector<T> arguments(1 << 15);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const double u = unit(random);
    const double spread = i % 2 == 0 ? u * (widest > 1e9 ? 4 : widest)
                                     : std::copysign(std::pow(widest, unit(random)), u);
    arguments[i] = static_cast<T>(function.positive ? std::abs(spread) : spread);
  }
  return arguments;
}

template <class T>
void expect_bound(const device::Library& library, const std::string& symbol,
                  const Function& function) {
  const std::vector<T> arguments = arguments_for<T>(function);
  std::vector<T> values = arguments;
  reinterpret_cast<void (*)(T*, std::size_t)>(library.symbol(symbol))(values.data(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Exact exact = function.exact(arguments[i]);
    const Exact allowed = (function.constant + function.slope * std::abs(arguments[i])) *
                          std::numeric_limits<T>::epsilon() *
                          (function.absolute ? 1 : std::abs(exact));
    ASSERT_LE(std::abs(values[i] - exact), allowed + std::numeric_limits<T>::min())
        << function.call << " in " << symbol << " at " << arguments[i];
  }
}

TEST_P(EveryVector, FunctionsKeepTheirStatedBounds) {
  const std::vector<Function> all = functions();
  std::string source;
  for (std::size_t k = 0; k < all.size(); ++k) {
    for (const char* type : {"float", "double"}) {
      source += fmt::format(
          "EXPORT void {0}_{1}({0}* at, unsigned long count) {{ using V = Pack<{0}, 1>;\n"
          "  for ({0}* end = at + count; at < end; at += kNativeLanes<{0}>) {{\n"
          "    const V u = V::from(at); store(at, {2}); }} }}\n",
          type, k, all[k].call);
    }
  }
  const auto library = compile(source);
  for (std::size_t k = 0; k < all.size(); ++k) {
    expect_bound<float>(*library, fmt::format("float_{}", k), all[k]);
    expect_bound<double>(*library, fmt::format("double_{}", k), all[k]);
  }
}

TEST_P(EveryVector, EdgesGiveLimitsOrNotANumber) {
  const auto library = compile(R"(EXPORT void edges(const double* in, double* out) {
    using V = Pack<float, 1>;
    const V big(in[0]), zero(in[1]), nan(in[2]);
    int k = 0;
    const V values[] = {exp(-big), exp(big), tanh(big), sigmoid(-big), softplus(big), log(zero),
                        sign(zero), log(-big), exp(nan), relu(nan), step(nan), max(nan, big)};
    for (const V& value : values) out[k++] = value.part[0][0];
    out[k] = wrapped(Pack<double, 1>(in[3]), in[4]).part[0][0];
  })");
  const std::vector<double> in{1e6, 0, NAN, -1e-17, 2 * M_PI};
  std::vector<double> out(13);
  reinterpret_cast<void (*)(const double*, double*)>(library->symbol("edges"))(in.data(),
                                                                               out.data());
  EXPECT_EQ(std::vector(out.begin(), out.begin() + 7),
            (std::vector<double>{0, INFINITY, 1, 0, 1e6, -INFINITY, 0}));
  for (std::size_t k = 7; k < 12; ++k) EXPECT_TRUE(std::isnan(out[k])) << k;
  EXPECT_GE(out[12], 0);
  EXPECT_LT(out[12], 2 * M_PI);
}

}  // namespace
}  // namespace saddlefield::kernels
