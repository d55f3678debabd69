#include "run/support.hpp"
#include "run/sweep_dealer.hpp"

namespace saddlefield::run {
namespace {

using scratch::message_of;
using testing::HasSubstr;

/// Enough points for batches of several.
constexpr const char* kProduct =
    "sweep={'params.a'={from=1, to=3, count=33}, dynamics.eta=[0.5, 2], dynamics.seed=[5]}";

TEST(Sweep, EachRowIsTheRunOfItsValuesOnAnyThreadCount) {
  const scratch::Folder folder;
  const auto sweep_on = [&](const std::string& threads) {
    return commands::sweep(
        torus_game({kProduct, "output.diagnostics=[]", "compute.threads=" + threads}),
        {.output = folder / threads});
  };
  const io::Value rows = json_of(sweep_on("1"))["rows"];
  sweep_on("2");
  EXPECT_TRUE(folder.read("1/summary.csv") == folder.read("2/summary.csv"));
  ASSERT_EQ(rows.items().size(), 66);
  const io::Value& row = rows.items()[33];
  EXPECT_EQ(row["params.a"].real(), 2);
  const io::Value alone =
      json_of(commands::run(torus_game({"params.a=2", "dynamics.eta=2", "dynamics.seed=5"})));
  EXPECT_EQ(row["sin_x"], alone["final"]["sin_x"]);
}

TEST(Sweep, AFailedPointLosesNoOtherButAFaultyDocumentIsRefused) {
  const io::Value record =
      json_of(commands::sweep(torus_game({"sweep.dynamics.dt=[50, 0.01, -1]"})));
  const std::vector<io::Value>& rows = record["rows"].items();
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0]["error"].text(), HasSubstr("dt"));
  EXPECT_EQ(rows[1]["status"].text(), "finished");
  EXPECT_THAT(rows[2]["error"].text(), HasSubstr("must be positive"));
  const auto fault = [](const std::string& table) {
    return message_of([&] { commands::sweep(torus_game({"sweep=" + table})); });
  };
  EXPECT_THAT(fault("{'dynamics.etta'=[1, 2]}"), HasSubstr("Did you mean eta?"));
  EXPECT_THAT(fault("{'dynamics.eta'=2}"), HasSubstr("must be a list"));
  EXPECT_THAT(fault("{'dynamics.eta'=[1], bisct='dynamics.eta'}"),
              HasSubstr("Did you mean bisect?"));
  EXPECT_THAT(fault("{'x.n'=[1], warm_start='x.n'}"), HasSubstr("cannot be a key of a player"));
  EXPECT_THAT(fault("{'x.n'={from=1, to=2, count=1000}, 'y.n'={from=1, to=2, count=1000}}"),
              HasSubstr("the limit is 100000"));
}

TEST(Sweep, AWarmStartBeginsWhereTheLastPointEnded) {
  const io::Value rows = json_of(commands::sweep(
      torus_game({"sweep={'dynamics.steps'=[100, 0], warm_start='dynamics.steps'}"})))["rows"];
  EXPECT_NEAR(rows.items()[1]["sin_x"].real(), rows.items()[0]["sin_x"].real(), 1e-6);
}

TEST(Sweep, ACutJournalIsCompletedToTheSameSummary) {
  const scratch::Folder folder;
  for (const std::string options :
       {"", ", warm_start='dynamics.beta'", ", keep=true", ", mode='flow'"}) {
    commands::sweep(
        torus_game({"sweep={'dynamics.beta'=[1, 2, 3]" + options + "}", "compute.threads=1"}),
        {.output = folder.path(), .force = true});
    const std::string whole = folder.read("summary.csv");
    const std::string journal = folder.read("points.jsonl");
    folder.write("points.jsonl", journal.substr(0, journal.find('\n') + 20));
    std::filesystem::remove(folder / "summary.csv");
    commands::resume(folder.path());
    EXPECT_EQ(folder.read("summary.csv"), whole) << options;
    EXPECT_EQ(folder.read("points.jsonl"), journal) << options;
  }
  EXPECT_THAT(message_of([&] { commands::resume(folder.path(), {"dynamics.steps=200"}); }),
              HasSubstr("another dynamics.steps"));
}

TEST(Dealer, EveryTaskRunsOnceAndAFaultStopsTheRest) {
  std::vector<int> runs(200);
  Deal deal{.tasks = runs.size(), .workers = 3};
  deal.work = [](std::size_t task, const Emit& emit, const Stop&) { emit(task); };
  deal.collect = [&](const std::vector<io::Value>& emitted) {
    for (const io::Value& task : emitted) ++runs[static_cast<std::size_t>(task.integer())];
    return false;
  };
  EXPECT_TRUE(deal_tasks(deal, {}));
  EXPECT_THAT(runs, testing::Each(1));
  deal.work = [](std::size_t task, const Emit&, const Stop& stop) {
    if (task == 0) throw Error("no compiler");
    while (true) stop_if_asked(stop);
  };
  EXPECT_EQ(message_of<Error>([&] { deal_tasks(deal, {}); }), "no compiler");
}

}  // namespace
}  // namespace saddlefield::run
