#include <cmath>

#include "io/npy.hpp"
#include "run/pacing.hpp"
#include "run/support.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::run {
namespace {

using scratch::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

void expect_same_files(const scratch::Folder& folder, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    EXPECT_TRUE(folder.read("whole/" + name) == folder.read("parts/" + name)) << name;
  }
}

TEST(Run, TheFolderAndTheResultHoldTheSimulationsParticles) {
  const scratch::Folder folder;
  const Document document = torus_game({"output.every=40", "output.snapshots=3"});
  const commands::Result result = commands::run(document, {.output = folder.path()});
  Simulation simulation(document.experiment());
  simulation.advance(50);
  const io::StoredRun stored(folder.path());
  EXPECT_EQ(stored.snapshot(1, Side::kY).cloud, simulation.cloud(Side::kY));
  simulation.advance(50);
  EXPECT_EQ(stored.final_state(Side::kX).cloud, simulation.cloud(Side::kX));
  EXPECT_EQ(array_of(result, "x").values, simulation.cloud(Side::kX).coordinates);
  EXPECT_THAT(stored.diagnostics().column("step"), ElementsAre(0, 40, 80, 100));
  EXPECT_EQ(stored.diagnostics().column("sin_x").back(), simulation.observables()[0]);
  EXPECT_EQ(stored.diagnostics().column("w1_x"), array_of(result, "diagnostics/w1_x").values);
  EXPECT_EQ(stored.record()["status"].text(), "finished");
  EXPECT_TRUE(stored.equilibrium(Side::kX));
  EXPECT_EQ(array_of(commands::run(stored.document()), "y"), array_of(result, "y"));
}

TEST(Run, ZeroStepsGiveTheStart) {
  const commands::Result result =
      commands::run(torus_game({"dynamics.steps=0", "x.n=2", "x.init=[1, 2]"}));
  EXPECT_THAT(array_of(result, "x").values, ElementsAre(1, 2));
  EXPECT_THAT(array_of(result, "diagnostics/step").values, ElementsAre(0));
}

TEST(Run, BadInputCostsNoEarlierResultAndLeavesNoFolder) {
  const scratch::Folder folder;
  commands::run(torus_game(), {.output = folder / "old"});
  const std::string before = folder.read("old/x.npy");
  const Document wrong = torus_game({"payoff=x*y"});
  EXPECT_THROW(commands::run(wrong, {.output = folder / "old", .force = true}), InputError);
  EXPECT_EQ(folder.read("old/x.npy"), before);
  EXPECT_THROW(commands::run(wrong, {.output = folder / "new"}), InputError);
  EXPECT_FALSE(std::filesystem::exists(folder / "new"));
}

TEST(Resume, AnExtendedRunEqualsAWholeOneAfterItsFolderMovedAndItsDataChanged) {
  const scratch::Folder folder;
  io::write_npy(folder / "x0.npy", {{60}, std::vector(60, 0.5)});
  const std::string start = "x.init={file='" + (folder / "x0.npy").string() + "'}";
  commands::run(torus_game({start, "dynamics.replicas=2"}), {.output = folder / "whole"});
  commands::run(torus_game({start, "dynamics.replicas=2", "dynamics.steps=45"}),
                {.output = folder / "first"});
  std::filesystem::rename(folder / "first", folder / "parts");
  folder.write("x0.npy", "changed");
  commands::resume(folder / "parts", {"dynamics.time=1", "compute.threads=1", "dynamics.seed=1"});
  expect_same_files(folder, {"x.npy", "y.npy", "x_replicas.npy", "diagnostics.csv"});
  EXPECT_EQ(io::StoredRun(folder / "parts").record()["steps"].integer(), 100);
}

TEST(Resume, AnInterruptedRunGoesOnWithOrWithoutItsCheckpoint) {
  const scratch::Folder folder;
  const Document document = torus_game({"output.snapshots=4"});
  commands::run(document, {.output = folder / "whole"});
  const commands::Options stopping{
      .output = folder / "parts", .force = true, .cancelled = [] { return true; }};
  for (const bool keep_checkpoint : {true, false}) {
    EXPECT_THROW(commands::run(document, stopping), Interrupted);
    EXPECT_EQ(io::StoredRun(folder / "parts").record()["status"].text(), "interrupted");
    if (!keep_checkpoint) std::filesystem::remove(folder / "parts/checkpoint.bin");
    commands::resume(folder / "parts");
    expect_same_files(folder, {"x.npy", "diagnostics.csv", "snapshots/0001_x.npy"});
    EXPECT_EQ(io::StoredRun(folder / "parts").snapshots().size(), 4);
  }
}

TEST(Resume, AnotherGameIsRefusedByNameAndNothingChanges) {
  const scratch::Folder folder;
  commands::run(torus_game(), {.output = folder.path()});
  const std::string before = folder.read("run.json") + folder.read("diagnostics.csv");
  const auto fault = [&](const std::string& assignment) {
    return message_of([&] { commands::resume(folder.path(), {assignment}); });
  };
  EXPECT_THAT(fault("dynamics.seed=2"), HasSubstr("dynamics.seed: it was 1, and would be 2"));
  EXPECT_THAT(fault("payoff=sin(x)"), HasSubstr("another payoff"));
  EXPECT_THAT(fault("dynamics.dt=0.02"), HasSubstr("another dynamics.dt"));
  EXPECT_THAT(fault("params.a=2"), HasSubstr("another params.a"));
  EXPECT_THAT(fault("dynamics.steps=10"), HasSubstr("already at step 100"));
  EXPECT_EQ(folder.read("run.json") + folder.read("diagnostics.csv"), before);
}

TEST(Resume, AnExtensionChoosesADefaultSpacingAgainAndKeepsAGivenOne) {
  const scratch::Folder folder;
  const auto every_when_extended = [&](const std::string& every) {
    commands::run(torus_game({"output={diagnostics=[], every=" + every + "}", "dynamics.steps=10"}),
                  {.output = folder.path(), .force = true});
    return json_of(commands::resume(folder.path(),
                                    {"dynamics.steps=10000"}))["experiment"]["output"]["every"]
        .integer();
  };
  EXPECT_GE(every_when_extended("'auto'"), 10);
  EXPECT_EQ(every_when_extended("2"), 2);
}

TEST(Resume, RowsThatASpreadsheetSavedAreMovedAside) {
  const scratch::Folder folder;
  commands::run(torus_game(), {.output = folder.path()});
  folder.write("diagnostics.csv", "step;time\r\n0;0\r\n");
  commands::resume(folder.path(), {"dynamics.steps=110"});
  EXPECT_EQ(folder.read("diagnostics-before-100.csv"), "step;time\r\n0;0\r\n");
  EXPECT_THAT(io::StoredRun(folder.path()).diagnostics().column("step"), ElementsAre(105, 110));
}

TEST(Flow, ItsRowsLineUpWithTheParticlesAndItResumesToTheSameBytes) {
  const scratch::Folder folder;
  const commands::Result flow = commands::flow(torus_game(), {.output = folder / "whole"});
  const commands::Result particles = commands::run(torus_game({"x.n=40000", "y.n=40000"}));
  EXPECT_EQ(array_of(flow, "diagnostics/step"), array_of(particles, "diagnostics/step"));
  // Five standard errors of a mean of sines, and Euler's error of order dt.
  EXPECT_NEAR(array_of(flow, "diagnostics/sin_x").values.back(),
              array_of(particles, "diagnostics/sin_x").values.back(), 5 / 200.0 + 0.01);
  commands::flow(torus_game({"dynamics.time=0.445"}), {.output = folder / "parts"});
  EXPECT_EQ(io::StoredRun(folder / "parts").record()["time"].real(), 0.445);
  commands::resume(folder / "parts", {"dynamics.time=1"});
  expect_same_files(folder, {"x_density.npy", "y_points.npy", "diagnostics.csv"});
}

TEST(Pacing, DefaultRowsCostUnderAQuarterOfARunThatCanBeTimed) {
  for (const double steps : {1e3, 1e4, 1e7}) {
    for (const double row_cost : {1e-5, 1e-3, 2e-2}) {
      const double step_cost = 1e-3;
      const auto every = static_cast<double>(
          default_row_spacing(static_cast<std::uint64_t>(steps), 0.01, step_cost, row_cost));
      EXPECT_LE(row_cost / every, step_cost / 4);
      EXPECT_LE(steps / every, 20'000);
    }
  }
  EXPECT_EQ(default_row_spacing(0, 0.01, 0, 0), 1);
}

TEST(Pacing, SnapshotsSpanTheLongestRun) {
  const std::uint64_t steps = 1'000'000'000'000'000;
  EXPECT_EQ(snapshot_step(0, 10'000, steps), 0);
  EXPECT_EQ(snapshot_step(9'999, 10'000, steps), steps);
  EXPECT_EQ(snapshot_step(1, 4, 100), 33);
}

}  // namespace
}  // namespace saddlefield::run
