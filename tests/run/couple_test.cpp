#include <cmath>

#include "run/support.hpp"

namespace saddlefield::run {
namespace {

using scratch::message_of;
using testing::HasSubstr;

/// Two Ornstein-Uhlenbeck players, whose second copy starts 3 and 1 below the first.
Document wells(std::initializer_list<std::string> assignments) {
  Document document = Document::from_toml(R"toml(
      payoff = "x^2/2 - y^2/2"
      x = { domain = "euclidean", n = 4000, init = { law = "point", at = 3 } }
      y = { domain = "euclidean", n = 4000, init = { law = "point", at = 1 } }
      dynamics = { beta = 1, dt = 0.01, steps = 300 }
      output = { every = 20, diagnostics = [] }
      couple = { x = "point", y = "point" })toml");
  for (const std::string& assignment : assignments) document.set(assignment);
  return document;
}

TEST(Couple, SynchronousCopiesContractAsEulersMapDoes) {
  const commands::Result result = commands::couple(wells(
      {"couple.coupling=synchronous", "certificate={kappa_x=1, kappa_y=1, R=0, L_X=0, L_Y=0}"}));
  const double left = std::pow(0.99, 300);
  EXPECT_NEAR(array_of(result, "diagnostics/distance_x").values.back(), 3 * left, 1e-6);
  EXPECT_NEAR(array_of(result, "diagnostics/distance_y").values.back(), left, 1e-6);
  // In a strongly convex game f(r) = r.
  EXPECT_NEAR(array_of(result, "diagnostics/metric").values.back(), 4 * left, 1e-6);
  const io::Value found = json_of(result)["coupling"];
  EXPECT_EQ(found["kind"].text(), "synchronous");
  EXPECT_NEAR(found["rate"].real(), -std::log(0.99) / 0.01, 1e-5);
  EXPECT_NEAR(found["certified_rate"].real(), 1, 1e-12);
}

TEST(Couple, MaximalCopiesKeepTheirLawsAndMeetAtTheRateOfTheMean) {
  const commands::Result result = commands::couple(wells({"dynamics.replicas=2"}));
  const auto last = [&](const std::string& name) {
    return array_of(result, "diagnostics/" + name).values.back();
  };
  // Five standard errors of 8,000 values whose variance is about 1.
  const double error = 5 / std::sqrt(8000.0);
  const double left = std::pow(0.99, 300);
  EXPECT_NEAR(last("mean_x"), 3 * left, error);
  EXPECT_NEAR(last("mean_x_second"), 0, error);
  EXPECT_NEAR(last("var_x_second"), 1, std::sqrt(2) * error + 0.01);
  EXPECT_NEAR(last("distance_x"), 3 * left, error);
  EXPECT_GT(last("distance_x_se"), 0);
  EXPECT_NEAR(json_of(result)["coupling"]["rate"].real(), 1, 0.1);
  EXPECT_EQ(array_of(result, "x_replicas_second").shape, (std::vector<std::size_t>{2, 4000, 1}));
}

TEST(Couple, ItResumesToTheSameBytesAndRefusesAnotherCoupling) {
  const scratch::Folder folder;
  commands::couple(wells({"couple.coupling=mixed"}), {.output = folder / "whole"});
  commands::couple(wells({"couple.coupling=mixed", "dynamics.steps=111"}),
                   {.output = folder / "parts"});
  EXPECT_THAT(message_of([&] { commands::resume(folder / "parts", {"couple.coupling=maximal"}); }),
              HasSubstr("another couple.coupling"));
  commands::resume(folder / "parts", {"dynamics.steps=300"});
  for (const std::string name : {"x.npy", "y_second.npy", "diagnostics.csv"}) {
    EXPECT_TRUE(folder.read("whole/" + name) == folder.read("parts/" + name)) << name;
  }
}

TEST(Couple, FaultsOfItsTableAreNamed) {
  const auto fault = [](const std::string& assignment) {
    return message_of([&] { commands::couple(wells({assignment})); });
  };
  EXPECT_THAT(fault("couple.delat=1"), HasSubstr("Did you mean delta?"));
  EXPECT_THAT(fault("couple.coupling=maximum"), HasSubstr("maximal"));
  EXPECT_THAT(fault("couple.x=[1, 2]"), HasSubstr("couple.x holds 2 particles"));
}

}  // namespace
}  // namespace saddlefield::run
