#include "saddlefield/plan.hpp"
#include "support/games.hpp"
#include "support/scratch.hpp"

namespace saddlefield {
namespace {

using testing::AllOf;
using testing::HasSubstr;

PlanSummary plan_of(const std::string& payoff, const Domain& domain, std::size_t n = 1'000'000,
                    Method method = Method::kAuto) {
  Experiment game = games::experiment(payoff, domain, n, n);
  game.compute = {.device = DeviceKind::kCpu, .method = method};
  return summarise_plan(game);
}

TEST(Choice, FiniteRankIsFoundExactly) {
  struct Case {
    std::string payoff;
    Domain domain;
    std::size_t rank;
  };
  for (const Case& known :
       std::vector<Case>{{"3*sin(x)*sin(y) + cos(2*x)", games::torus(), 1},
                         {"cos(x - y) + sin(2*x + 3*y + 1)", games::torus(), 4},
                         {"sum(cos(k*(x - y))/k^2 for k in range(1, 41))", games::torus(), 80},
                         {"(x - y)^4", games::space(), 3},
                         {"exp(x - 2*y)", games::box(0, 1), 1},
                         {"sqnorm(x - y)", games::space(30), 30},
                         {"sum(tanh(k*x)*relu(y - k) for k in range(1, 8))", games::space(), 7}}) {
    const PlanSummary plan = plan_of(known.payoff, known.domain);
    EXPECT_EQ(plan.method, "separable") << known.payoff;
    EXPECT_EQ(plan.rank, known.rank) << known.payoff;
  }
}

TEST(Choice, SmoothCouplingsAreExpandedWhereThatPays) {
  EXPECT_EQ(plan_of("exp(cos(x - y))", games::torus()).method, "spectral");
  EXPECT_EQ(plan_of("exp(sum(cos(x - y)))", games::torus(2)).method, "spectral");
  EXPECT_EQ(plan_of("1/(1 + sqnorm(x - y))", games::box(0, 1, 2)).method, "spectral");
  EXPECT_EQ(plan_of("exp(-sqnorm(x - y))", games::space(2)).method, "spectral");
  EXPECT_EQ(plan_of("sqrt(1 + sqnorm(x - y))", games::space(2)).method, "spectral");
  EXPECT_EQ(plan_of("exp(dot(x, y))", games::sphere(3)).method, "spectral");
  EXPECT_EQ(plan_of("exp(sum(cos(x - y)))", games::torus(2), 50).method, "pairwise");
  EXPECT_EQ(plan_of("abs(x - y)", games::space()).method, "pairwise");
  EXPECT_EQ(plan_of("exp(-sqnorm(x - y))", games::space(4)).method, "pairwise");
}

TEST(Choice, AForcedMethodThatCannotBeMetSaysWhy) {
  const auto refusal = [](const std::string& payoff, std::size_t dim, Method method) {
    return scratch::message_of([&] { plan_of(payoff, games::space(dim), 1000, method); });
  };
  EXPECT_THAT(refusal("tanh(x*y)", 1, Method::kSeparable),
              AllOf(HasSubstr("compute.method"), HasSubstr("finite-rank")));
  EXPECT_THAT(refusal("abs(x - y)", 1, Method::kSpectral), HasSubstr("kink"));
  EXPECT_THAT(refusal("sum(abs(x - y))", 3, Method::kSpectral), HasSubstr("kink"));
  EXPECT_THAT(refusal("tanh(dot(x, y))", 4, Method::kSpectral), HasSubstr("3 coordinates"));
}

TEST(Choice, MemoryIsLinearInTheParticles) {
  constexpr std::size_t kCount = 10'000'000;
  constexpr std::size_t kOwnBytes = 2 * kCount * sizeof(double);
  for (const char* payoff : {"sin(x)*sin(y)", "exp(cos(x - y))"}) {
    EXPECT_LT(plan_of(payoff, games::torus(), kCount).memory_bytes, 3 * kOwnBytes + 100'000'000);
  }
  const auto swept = [](std::size_t n) {
    return plan_of("abs(x - y)", games::space(), n).memory_bytes;
  };
  EXPECT_LT(swept(1'000'000), 12 * swept(100'000));
}

}  // namespace
}  // namespace saddlefield
