#include "saddlefield/report.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <random>

#include "base/files.hpp"
#include "io/csv.hpp"
#include "io/output_folder.hpp"
#include "io/value.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

namespace fs = std::filesystem;
using io::Value;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// A folder that is written by hand, so that the report is seen to need nothing else.
class Report : public ::testing::Test {
 protected:
  ~Report() override { fs::remove_all(folder_.path()); }

  void write_rows(const std::vector<std::string>& names, std::size_t rows) {
    std::string text = io::csv_header(names);
    for (std::size_t row = 0; row < rows; ++row) {
      const double time = 10.0 * row / rows;
      std::vector<double> cells(names.size(), std::exp(-time) * (2 + std::sin(row)));
      cells[0] = time;
      text += io::csv_row(cells);
    }
    folder_.write("diagnostics.csv", text);
  }

  void write_clouds(const std::string& prefix, std::size_t n, std::size_t dim) {
    Array cloud{{n, dim}, std::vector<double>(n * dim)};
    for (double& value : cloud.values) value = static_cast<double>(engine_() % 10000) / 1e3;
    for (const char* player : {"x", "y"}) folder_.write_array(prefix + player, cloud);
  }

  std::string page() {
    folder_.write("run.json", io::to_json(record_));
    return read_file(write_report(folder_.path()));
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return fs::exists(folder_.path() / name);
  }

  io::OutputFolder folder_{
      fs::temp_directory_path() / fmt::format("saddlefield-report-{}", getpid()), true};
  std::mt19937_64 engine_;
  Value record_ = io::parse_toml(R"(
    format = 1
    command = "run"
    status = "finished"
    verdict = { kind = "cycling", period = 7.47693, evidence = ["It survives half the step."] }
    [experiment]
    payoff = "x*y"
    x.domain = "euclidean"
    y.domain = "euclidean"
    dynamics = { beta = 0.25, eta = 1, algorithm = "langevin" })",
                                 {});
};

TEST_F(Report, ShowsTheVerdictAndWritesEachFigure) {
  write_rows({"time", "mean_x", "mean_y", "w1_x", "w1_x_floor"}, 50);
  write_clouds("", 100, 1);
  EXPECT_THAT(page(),
              AllOf(HasSubstr("cycling, with period 7.477"), HasSubstr("half the step"),
                    HasSubstr("floor of x"), Not(HasSubstr("src=")), Not(HasSubstr("url("))));
  EXPECT_TRUE(has("distances.svg") && has("clouds.svg") && has("phase.svg"));
  EXPECT_FALSE(has("animation.svg") || has("certificate.svg"));
}

TEST_F(Report, DrawsARunThatHasSavedNothingYet) {
  record_.at("status") = "running";
  record_.erase("verdict");
  EXPECT_THAT(page(), AllOf(HasSubstr("No verdict"), HasSubstr("unfinished")));
}

TEST_F(Report, RefusesAFolderWithoutResults) {
  EXPECT_THROW(write_report(folder_.path()), InputError);
}

TEST_F(Report, IsSmallForManyParticlesRowsAndSnapshots) {
  write_rows({"time", "mean_x_0", "mean_y_0", "w1_x"}, 60'000);
  for (const char* player : {"x", "y"}) record_.at("experiment").at(player).at("dim") = 2;
  write_clouds("", 200'000, 2);
  for (int k = 0; k < 60; ++k) {
    record_.at("snapshots").push_back(Value::table({{"step", k}, {"time", k}}));
    write_clouds(fmt::format("snapshots/{:04}_", k), 1000, 2);
  }
  const std::string html = page();
  EXPECT_THAT(html, HasSubstr("48 of the 60 snapshots"));
  EXPECT_LT(html.size(), 1'000'000);
}

TEST_F(Report, UsersTextStaysText) {
  const std::string hostile = "</title></svg><script>alert(\"'\")</script>\x01";
  record_.at("experiment").at("payoff") = hostile;
  record_.at("experiment").at("observe").at("<b>") = hostile;
  record_.at("notes").push_back(hostile);
  write_rows({"time", "<b>"}, 5);
  const auto inert = AllOf(Not(HasSubstr("<script")), Not(HasSubstr("<b>")), Not(HasSubstr("\x01")),
                           HasSubstr("&#60;b&#62;"));
  EXPECT_THAT(page(), inert);
  EXPECT_THAT(read_file(folder_.path() / "observables.svg"), inert);
}

TEST_F(Report, DrawsACertificateOnlyWhereItHolds) {
  write_rows({"time", "w1_x", "w1_y"}, 50);
  Value& experiment = record_.at("experiment");
  experiment.at("certificate") =
      io::parse_toml("kappa_x = 1\nkappa_y = 2\nR = 0\nL_X = 0.1\nL_Y = 0.2", {});
  EXPECT_THAT(page(), HasSubstr("kappa_x is not a bound for this payoff"));
  experiment.at("payoff") = "x^2/2 + 0.1*x*y - y^2";
  EXPECT_THAT(page(), HasSubstr("5.098 exp(−0.9804 t)"));
  experiment.at("certificate").at("L_X") = 20;
  EXPECT_THAT(page(), HasSubstr("load is 2, and must be below 1"));
  experiment.at("dynamics").at("beta") = "1 + t";
  EXPECT_THAT(page(), HasSubstr("need a finite, constant beta"));
}

TEST_F(Report, JoinsACurveAcrossEmptyCells) {
  folder_.write("diagnostics.csv", "time,w1_x\n0,1\n1,\n2,0.1\n");
  page();
  EXPECT_THAT(read_file(folder_.path() / "distances.svg"),
              ContainsRegex("\"M0 [0-9.]+L472 [0-9.]+\""));
}

TEST_F(Report, LeadsWithACouplingsRate) {
  record_.at("command") = "couple";
  record_.at("coupling") = io::parse_toml("kind = 'maximal'\nrate = 0.5\ncertified_rate = 0.1", {});
  write_rows({"time", "distance_x", "distance_y", "metric"}, 50);
  EXPECT_THAT(page(), AllOf(HasSubstr("contracting at the rate 0.5"), HasSubstr("certified rate")));
  record_.at("coupling").at("kind") = "synchronous";
  EXPECT_THAT(page(), Not(HasSubstr("certified rate")));
}

TEST_F(Report, DrawsASweepsPhaseDiagramAndCurves) {
  record_.at("command") = "sweep";
  record_.at("keys") = std::vector<std::string>{"dynamics.beta", "x.init.law"};
  for (const double beta : {1, 10, 100}) {
    for (const char* law : {"uniform", "<point>"}) {
      record_.at("rows").push_back(Value::table({{"dynamics.beta", beta},
                                                 {"x.init.law", law},
                                                 {"status", beta > 10 ? "failed" : "finished"},
                                                 {"verdict", beta > 10 ? "" : "converged"},
                                                 {"w1_x", 1 / beta}}));
    }
  }
  EXPECT_THAT(page(),
              AllOf(HasSubstr("6 points: 4 converged, 2 failed"), Not(HasSubstr("<point>"))));
  EXPECT_TRUE(has("verdicts.svg") && has("curves.svg"));
}

}  // namespace
}  // namespace saddlefield
