#include "saddlefield/document.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "io/attachments.hpp"
#include "io/experiment_file.hpp"
#include "io/npy.hpp"
#include "support/scratch.hpp"

namespace saddlefield::io {
namespace {

using scratch::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kLeast = R"(payoff = "x*y"
[x]
domain = "euclidean"
[y]
domain = "torus"
[dynamics]
beta = 20
)";

Document least_with(std::initializer_list<const char*> assignments) {
  Document document = Document::from_toml(kLeast);
  for (const char* assignment : assignments) document.set(assignment);
  return document;
}

TEST(Document, FourKeysSuffice) {
  const Experiment experiment = least_with({}).experiment();
  EXPECT_EQ(experiment.x.n, 1000);
  EXPECT_EQ(experiment.x.init.kind, InitialLaw::Kind::kNormal);
  EXPECT_THAT(experiment.x.init.std, ElementsAre(1));
  EXPECT_EQ(experiment.y.init.kind, InitialLaw::Kind::kUniform);
  EXPECT_THAT(experiment.y.domain.high, ElementsAre(2 * std::numbers::pi));
  EXPECT_EQ(experiment.dynamics.eta.value, 1);
  EXPECT_FALSE(experiment.dynamics.dt);
  EXPECT_EQ(experiment.where("dynamics.beta"), "input:7: dynamics.beta");
}

TEST(Document, FormulasStandForNumbersAndSchedules) {
  const Experiment experiment =
      least_with({"params.a=3", "params.b=2*a", "y.period=b*pi", "x.n=1e3", "y.n=2^10",
                  "dynamics.beta=inf", "dynamics.eta=a/2", "dynamics.dt=0.1/(b + t)",
                  "dynamics.seed=18446744073709551615", "dynamics.algorithm=mirror_prox"})
          .experiment();
  EXPECT_THAT(experiment.y.domain.high, ElementsAre(6 * std::numbers::pi));
  EXPECT_EQ(experiment.x.n, 1000);
  EXPECT_EQ(experiment.y.n, 1024);
  EXPECT_TRUE(std::isinf(experiment.dynamics.beta.value));
  EXPECT_EQ(experiment.dynamics.eta.value, 1.5);
  EXPECT_EQ(experiment.dynamics.eta.formula, "");
  EXPECT_EQ(experiment.dynamics.dt->value, 0.1 / 6);
  EXPECT_EQ(experiment.dynamics.dt->formula, "0.1/(b + t)");
  EXPECT_EQ(experiment.dynamics.seed, UINT64_MAX);
  EXPECT_EQ(experiment.dynamics.algorithm, Algorithm::kMirrorProx);
}

TEST(Document, TheLastLengthThatIsSetWins) {
  EXPECT_EQ(least_with({"dynamics.time=3", "dynamics.steps=7"}).experiment().dynamics.steps, 7);
  EXPECT_FALSE(least_with({"dynamics.steps=7", "dynamics.time=3"}).experiment().dynamics.steps);
}

TEST(Document, AFaultNamesItsPlaceAndRemedy) {
  for (const auto& [assignment, expected] : std::vector<std::pair<const char*, const char*>>{
           {"dynamics.betta=1", "--set: dynamics.betta is not a known key. Did you mean beta?"},
           {"dinamics.beta=1", "Did you mean dynamics?"},
           {"seed=1", "Did you mean dynamics.seed?"},
           {"x.payoff='x'", "belongs at the top"},
           {"x.domain=toros", "Did you mean torus?"},
           {"x.period=1", "is for the domain \"torus\" alone"},
           {"x.n=1e12", "the limit of 2000000000"},
           {"x.n=2.5", "a whole number"},
           {"x.n=0", "a whole number"},
           {"x.dim=1e6", "the limit of 1024"},
           {"x.n=true", "not true"},
           {"x=3", "x must be a table"},
           {"dynamics.beta=0", "must be positive"},
           {"dynamics.beta=nan", "must be a number"},
           {"dynamics.beta=log(1 + t)", "at t = 0"},
           {"dynamics.dt=inf", "positive and finite"},
           {"dynamics.seed=-1", "a whole number"},
           {"dynamics={beta=1, time=1, steps=5}", "Keep one"},
           {"output.every=0", "a whole number from 1"},
           {"params.P=[[1, 2], [3]]", "params.P[1] has 1 values"},
           {"params.P=[1, 2", "is not a TOML value"},
           {"params.P={law='normal', shape=[100000, 100000]}", "the limit of 10000000 values"},
           {"params.P={fiel='P.csv'}", "Did you mean file?"},
           {"x.init={law='normal', men=1}", "Did you mean mean?"},
           {"x.init={law='normal', mean=[1, 2]}", "but dim is 1"},
           {"x.init={law='normal', std=-1}", "at least 0"},
           {"x.init={law='von_mises'}", "needs a torus or a sphere"},
           {"x={domain='euclidean', dim=2, init={law='normal', cov=[[1, 2], [2, 1]]}}",
            "semidefinite"},
           {"x={domain='box', low=1, high=1}", "above low"},
           {"x={domain='box', init=[0.5, 3]}", "point 1 at 3, outside the box"},
           {"x={domain='sphere', init={law='point', at=0}}", "no direction"},
           {"x={domain='torus', n=3, init=[1, 2]}", "init holds 2 particles"},
           {"x={domain='torus', dim=2, init=[[1, 2, 3], [4, 5, 6]]}", "transposing"},
           {"dynamics.eta", "has no value"},
           {"dynamics..eta=1", "is not a key"},
       }) {
    const char* const wrong = assignment;
    EXPECT_THAT(message_of([&] { std::ignore = least_with({wrong}).experiment(); }),
                HasSubstr(expected));
  }
}

TEST(Document, ASyntaxErrorNamesItsLikelyCause) {
  const auto fault = [](const std::string& text) {
    return message_of([&] { Document::from_toml(text); });
  };
  EXPECT_THAT(fault("\npayoff = \u201Cx*y\u201D"), HasSubstr("input:2:"));
  EXPECT_THAT(fault("payoff = \u201Cx*y\u201D"), HasSubstr("straight quotes"));
  EXPECT_THAT(fault("beta = 2,5"), HasSubstr("0.5, not .5 or 0,5"));
  EXPECT_THAT(fault("V(u) = \"u\""), HasSubstr("needs quotes"));
  EXPECT_THAT(fault(R"(file = "C:\data\x.csv")"), HasSubstr("single quotes"));
  EXPECT_THAT(fault("a = " + std::string(100'000, '[')), HasSubstr("depth"));
  std::string endless;
  for (int i = 0; i < 100'000; ++i) endless += "a.";
  EXPECT_THAT(fault(endless + "a = 1"), HasSubstr("limit on nesting"));
  EXPECT_THAT(message_of([] { Document::from_json(std::string(100'000, '[')); }),
              HasSubstr("limit on nesting"));
}

TEST(Document, AMessageAboutAnotherEncodingIsItselfUtf8) {
  EXPECT_THAT(message_of([] { Document::from_toml("# caf\xE9\n"); }),
              testing::AllOf(HasSubstr("caf\uFFFD"), HasSubstr("Save the file as UTF-8")));
}

TEST(Document, AWindowsEditorChangesNothing) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : std::string(kLeast))
    text += c == '\n' ? std::string("\r\n") : std::string(1, c);
  EXPECT_EQ(describe_experiment(Document::from_toml(text).experiment()),
            describe_experiment(least_with({}).experiment()));
}

TEST(Document, FilesAreFoundBesideItAndArraysStandInForThem) {
  const scratch::Folder folder;
  folder.write("game/data/c.csv", "1,2,3\n");
  write_npy(folder / "game/y0.npy", {{2}, {0.5, 1.5}});
  Document document = Document::from_file(folder.write("game/game.toml", R"(payoff = "x*y"
      params.c = { file = 'data\c.csv' }
      x = { domain = "euclidean", dim = 2 }
      y = { domain = "torus", init = { file = "y0.npy", weights = [1, 3] } }
      dynamics.beta = 1
      observe = { zeta = "x[0]", alpha = "y" })"));
  document.set_array("x.init", {{3, 2}, {1, 2, 3, 4, 5, 6}});
  const Experiment experiment = document.experiment();
  EXPECT_EQ(experiment.params.at("c"), (Array{{3}, {1, 2, 3}}));
  EXPECT_EQ(experiment.x.n, 3);
  EXPECT_EQ(experiment.y.init.particles, (Cloud{1, {0.5, 1.5}, {0.25, 0.75}}));
  EXPECT_EQ(experiment.observe.front().name, "zeta");
}

TEST(Document, RandomArraysFollowTheirLawAndSeed) {
  const auto params =
      least_with({"params.A={law='normal', shape=[200, 200], seed=1, std=2}",
                  "params.B={law='normal', shape=[200, 200], seed=1, std=2}",
                  "params.C={law='uniform', shape=3}", "params.D={law='uniform', shape=3}"})
          .experiment()
          .params;
  EXPECT_EQ(params.at("A"), params.at("B"));
  EXPECT_NE(params.at("C"), params.at("D"));
  const std::vector<double>& a = params.at("A").values;
  // Five standard errors of the mean, 2/200, and of the variance, 4 sqrt(2)/200.
  EXPECT_NEAR(std::accumulate(a.begin(), a.end(), 0.0) / 4e4, 0, 0.05);
  EXPECT_NEAR(std::inner_product(a.begin(), a.end(), a.begin(), 0.0) / 4e4, 4, 0.14);
}

TEST(Document, ItsDescriptionReadsBackThroughJsonAndFiles) {
  const scratch::Folder folder;
  const Experiment experiment =
      least_with(
          {"params.P={law='normal', shape=[9, 9]}", "params.file=[1, 2]", "params.a=0.1",
           "define.'V(u)'=u^2", "dynamics.beta=inf", "dynamics.eta=1 + t",
           "dynamics.seed=18446744073709551615", "output.diagnostics=[]", "y.init=[1, 2, 3]",
           "x={domain='box', dim=2, low=[-1, 0], init={law='normal', cov=[[1, 1], [1, 1]]}}"})
          .experiment();
  const Value described = describe_experiment(experiment);
  std::filesystem::create_directory(folder / "data");
  const std::string json =
      to_json(detach_arrays(described, [&](const std::string& name, const Array& array) {
        write_npy(folder / (name + ".npy"), array);
      }));
  EXPECT_THAT(json, HasSubstr("data/input.params.P.npy"));
  EXPECT_EQ(describe_experiment(Document::from_json(json, folder.path()).experiment()), described);
}

TEST(Field, RangesEndExactly) {
  const Value root = parse_toml(R"(a = { from = 0.01, to = 10, count = 4, spacing = "log" }
                                   b = { from = 0, to = 1, count = 11 })",
                                {});
  EXPECT_THAT(Field(root)["a"].numbers(), ElementsAre(0.01, 0.1, 1, 10));
  EXPECT_EQ(Field(root)["b"].numbers()[3], 0.3);
}

}  // namespace
}  // namespace saddlefield::io
