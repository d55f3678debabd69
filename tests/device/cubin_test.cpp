// NVRTC and its assembler need no GPU, so every kind of module is compiled for real hardware here.
#if SADDLEFIELD_HAS_CUDA

#include <gmock/gmock.h>

#include <sstream>

#include "device/cuda/nvrtc.hpp"
#include "device/kernel_text.hpp"
#include "formula/game.hpp"
#include "plan/emit.hpp"
#include "support/games.hpp"

namespace saddlefield::device {
namespace {

using plan::Arithmetic;

struct Variant {
  std::string name;
  std::string payoff;
  Domain domain;
  plan::Recipe recipe;
  plan::Needs needs = {};
  bool weighted = false;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

std::vector<Variant> variants() {
  constexpr plan::Recipe kSwept{.arithmetic = Arithmetic::kMixed};
  constexpr plan::Recipe kSeparated{.separates = true, .arithmetic = Arithmetic::kFloat};
  constexpr plan::Recipe kExpanded{.separates = true, .spectral_level = 0};
  constexpr plan::Needs kAveraged{.both_sides = false, .one_side = true, .remembers = true};
  const std::string gauss = "exp(-sqnorm(x - y)/2)";
  const std::string cycle = "3*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4";
  return {{"Gauss3", gauss, games::space(3), kSwept},
          {"VonMises2", "exp(sum(cos(x - y)))", games::torus(2), kSwept},
          {"SoftDistance8", "sqrt(1 + sqnorm(x - y))", games::space(8), kSwept},
          {"Products", "tanh(dot(x, y))", games::sphere(25), kSwept},
          {"Double", gauss, games::space(3), {}},
          {"EveryFunction",
           "erf(x*y) + atan(x - y) + softplus(x*y) + log(1 + abs(x + y)) + tan(x*y/9) + x^y",
           games::box(1, 2), kSwept},
          {"Separable", cycle, games::torus(), kSeparated},
          {"Resident", cycle, games::torus(), kSeparated, {.resident = true}},
          {"ResidentSweep", gauss, games::space(2), kSwept, {.resident = true}},
          {"Fourier", "exp(cos(x - y))", games::torus(), kExpanded},
          {"Chebyshev2", gauss, games::space(2), kExpanded},
          {"Averaged", gauss, games::space(2), kSwept, kAveraged},
          {"Coupled", gauss, games::sphere(3), kSwept, {.couples = true}},
          {"Weighted", gauss, games::box(0, 1, 2), kSwept, {}, true}};
}

class Cubins : public testing::TestWithParam<Variant> {};

INSTANTIATE_TEST_SUITE_P(, Cubins, testing::ValuesIn(variants()),
                         testing::PrintToStringParamName());

TEST_P(Cubins, CompileWithoutSpills) {
  const Variant& variant = GetParam();
  const formula::Game game(games::experiment(variant.payoff, variant.domain));
  const plan::Plan plan(game.model(), {{variant.domain, variant.domain}, variant.weighted, true},
                        variant.recipe);
  const std::string source = std::string(cuda_kernel_text()) + plan::emit(plan, variant.needs);
  std::vector<std::string> options{"--ptxas-options=-v"};
  // Later versions cache a cubin without its report.
  if (std::stod(describe_nvrtc().substr(sizeof "NVRTC")) >= 12.9)
    options.emplace_back("--no-cache");
  for (const int architecture : {80, 90}) {
    const Cubin cubin = compile_cubin(source, architecture, options);
    EXPECT_THAT(cubin.binary, testing::HasSubstr("sf_kernel_2"));
    std::istringstream log(cubin.log);
    int reports = 0;
    for (std::string line, function; std::getline(log, line);) {
      if (line.find("Function properties") != std::string::npos) function = line;
      if (line.find("spill stores") == std::string::npos) continue;
      ++reports;
      EXPECT_THAT(line, testing::HasSubstr(" 0 bytes spill stores"))
          << function << ", sm_" << architecture;
    }
    EXPECT_GT(reports, 10);
  }
}

}  // namespace
}  // namespace saddlefield::device

#endif
