#include "analysis/theory/documents.hpp"

#include <gmock/gmock.h>

#include "analysis/theory/support.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::testing_theory {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

io::Value quadratic_of(const std::string& toml) {
  return theory::answer_quadratic(Document::from_toml(toml), [](std::size_t, std::size_t) {}).json;
}

io::Value certify_of(const std::string& toml) {
  return theory::answer_certify(Document::from_toml(toml));
}

std::string on_the_line(const std::string& payoff) {
  return "payoff = '" + payoff +
         "'\nx.domain = 'euclidean'\ny.domain = 'euclidean'\ndynamics = {beta = 0.5, eta = 3}\n";
}

TEST(QuadraticFile, EtaIsANumberAListOrARange) {
  const std::string game = "Q = [[1]]\nP = 1\nR = 0\n";
  for (const char* eta : {"1", "[1, 5]", "{from = 1, to = 10, count = 4, spacing = 'log'}"}) {
    const io::Value first = quadratic_of(game + "eta = " + eta)["results"].items().at(0);
    EXPECT_EQ(first["eta"].real(), 1);
    EXPECT_NEAR(first["mu"].real(), 0.5, 1e-15);
    EXPECT_NEAR(first["lyapunov_rate"].real(), 0.5, 1e-9);
  }
  EXPECT_NEAR(quadratic_of(game)["best_eta"]["original"]["eta"].real(), 0.25, 0.002);
}

TEST(QuadraticFile, AQuadraticPayoffServesToo) {
  const io::Value found = quadratic_of(on_the_line("x^2/2 + 2*x*y - y^2/4 + x"));
  EXPECT_NEAR(found["results"].items().at(0)["mu"].real(), (1 + 3 * 0.5) / 2, 1e-14);
  EXPECT_THAT([] { quadratic_of(on_the_line("sin(x)*y")); },
              ThrowsMessage<InputError>(HasSubstr("not a quadratic game")));
}

TEST(QuadraticFile, WishartMatricesAreSemidefiniteOfTheirRank) {
  const io::Value found = quadratic_of(R"(
    Q = { law = "wishart", shape = [6, 2], seed = 1 }
    P = { law = "normal", shape = [6, 4], seed = 2 }
    R = { law = "wishart", shape = [4, 9], seed = 3 }
    eta = 1)");
  EXPECT_TRUE(found["semidefinite"].flag() && found["symmetric"].flag());
  EXPECT_EQ(found["ranks"]["Q"].integer(), 2);
  EXPECT_EQ(found["ranks"]["R"].integer(), 4);
}

TEST(QuadraticFile, EulerSpiralsOutOfABilinearGame) {
  const io::Value path = quadratic_of(
      "Q = 0\nP = 1\nR = 0\neta = 1\n"
      "trajectory = {x = 1, y = 0, time = 10, dt = 0.1, points = 20, beta = 2}")["trajectory"];
  ASSERT_EQ(path["time"].items().size(), 21);
  EXPECT_NEAR(path["exact"]["norm"].items().back().real(), 1, 1e-13);
  EXPECT_NEAR(path["discrete"]["norm"].items().back().real(), std::pow(1.01, 50), 1e-13);
  EXPECT_NEAR(path["exact"]["final_cov_x"].array().values[0], 10, 1e-13);
  EXPECT_TRUE(path["exact"]["stationary_cov_x"].is_null());
}

TEST(QuadraticFile, FaultsNameTheirKey) {
  for (const auto& [toml, message] :
       {std::pair{"Q = 1\nP = 1\nR = 1\neta = [1, 0]", "eta must be positive"},
        {"Q = 1\nP = 1\nR = 1\netta = 1", "eta"},
        {"Q = 1\nP = 1", "R"},
        {"Q = 1\nP = 1\nR = [[1, 2]]", "3: R must be square"},
        {"Q = 1\nP = 1\nR = 1\ntrajectory.x = [1, 2]", "trajectory.x"}}) {
    const std::string text = toml;
    EXPECT_THAT([&] { quadratic_of(text); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(CertifyFile, ReportsTheBestPointOfACurve) {
  const io::Value found = certify_of(
      "kappa_x = 1\nkappa_y = 2\nR = 0\nL_X = 0.1\nL_Y = 0.2\nbeta = 0.25\neta = [1, 0.1]");
  EXPECT_TRUE(found["admissible"].flag());
  EXPECT_NEAR(found["rate"].real(), 0.9803847577293369, 1e-15);
  EXPECT_LT(found["results"].items().at(1)["rate"].real(), 0.2);
}

TEST(CertifyFile, ATorusNeedsNoKappa) {
  const io::Value found =
      certify_of("domain = 'torus'\nperiod = 2\nm_x = 0\nm_y = 0\nL_X = 0\nL_Y = 0\nbeta = 4");
  EXPECT_DOUBLE_EQ(found["rate"].real(), 2);
}

TEST(CertifyFile, SampledConstantsCertifyNothing) {
  const io::Value found = certify_of(on_the_line("x^2/2 + 1.5*cos(x) + 0.1*x*y - y^2"));
  EXPECT_EQ(found["basis"].text(), "estimate");
  EXPECT_FALSE(found["admissible"].flag());
  EXPECT_TRUE(found["rate"].is_null() && found["constants"].is_null());
  const io::Value& constants = found["estimate"]["constants"];
  EXPECT_TRUE(found["estimate"]["admissible"].flag());
  EXPECT_NEAR(constants["m_x"].real(), 0.5, 1e-3);
  EXPECT_NEAR(constants["kappa_y"].real(), 2, 1e-6);
  EXPECT_NEAR(constants["L_X"].real(), 0.1, 1e-6);
}

TEST(CertifyFile, ConstantsThatThePayoffContradictsAreRefused) {
  const auto with = [](const std::string& change) {
    Document document = Document::from_toml(on_the_line("x^2/2 + 1.5*cos(x) + 0.1*x*y - y^2") +
                                            "certificate = {kappa_x = 0.25, m_x = 0.5, kappa_y = "
                                            "2, m_y = 0, R = 4, L_X = 0.1, L_Y = 0.1}");
    document.set("certificate." + change);
    return theory::answer_certify(document);
  };
  EXPECT_TRUE(with("extent=8")["admissible"].flag());
  for (const std::string key : {"m_x=0.49", "kappa_y=2.01", "L_Y=0.099"}) {
    EXPECT_THAT(
        [&] { with(key); },
        ThrowsMessage<InputError>(HasSubstr(key.substr(0, key.find('=')) + " is not a bound")));
  }
}

TEST(CertifyFile, SomeConstantsAreNeverFilledInBySampling) {
  EXPECT_THAT([] { certify_of(on_the_line("x^2 + x*y - y^2") + "certificate.kappa_x = 2"); },
              ThrowsMessage<InputError>(HasSubstr("certificate.R")));
}

}  // namespace
}  // namespace saddlefield::testing_theory
