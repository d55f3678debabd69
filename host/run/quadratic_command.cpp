#include <fmt/format.h>

#include <optional>
#include <utility>

#include "analysis/theory/documents.hpp"
#include "io/output_folder.hpp"
#include "report/listings.hpp"
#include "report/theory_pages.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::commands {
namespace {

std::string regime_text(const io::Value& regime) {
  if (regime["hold"].flag()) return "hold";
  std::vector<std::string> failed;
  for (const char* name : {"projection", "microscopic", "macroscopic"}) {
    if (!regime[name].flag()) failed.emplace_back(name);
  }
  return fmt::format("fail ({})", fmt::join(failed, ", "));
}

std::string quadratic_text(const io::Value& json) {
  std::string text = report::finding_text(json);
  if (json["results"].items().size() > 1) {
    const io::Value& best = json["best_eta"]["rescaled"];
    text += fmt::format("In the time s = sqrt(eta) t, the best is {:.6g}{}, with rate {:.6g}.\n",
                        best["eta"].real(), best["at_edge"].flag() ? ", at the edge" : "",
                        best["rate"].real());
  }
  text += fmt::format("An & Lu's assumptions {} for small eta, and {} for large eta.\n\n",
                      regime_text(json["assumptions"]["small_eta"]),
                      regime_text(json["assumptions"]["large_eta"]));
  std::vector<io::Value> rows = json["results"].items();
  for (io::Value& row : rows) {
    // The averaged rate says nothing about mu unless the interaction dominates.
    if (!(row["averaging_ratio"].real() < 1)) row.erase("averaged_rate");
  }
  return text + report::rows_text({"eta", "mu", "mu_rescaled", "lyapunov_rate", "prefactor",
                                   "averaged_rate", "max_step"},
                                  rows);
}

}  // namespace

Result quadratic(const Document& document, const Options& options) {
  std::optional<io::OutputFolder> folder;
  if (!options.output.empty()) {
    // Old results go only once there are new ones.
    folder.emplace(options.output, io::OutputFolder::Existing::kKeep);
    if (!options.force) folder->refuse_results();
  }
  const theory::QuadraticAnswer answer =
      theory::answer_quadratic(document, [&](std::size_t done, std::size_t total) {
        if (options.cancelled && options.cancelled()) throw Interrupted("Interrupted.");
        if (options.progress) {
          options.progress({"points", static_cast<double>(done), static_cast<double>(total)});
        }
      });
  Result result{io::to_json(answer.json, -1), quadratic_text(answer.json)};
  const io::Table curve = report::numeric_columns(answer.json["results"].items());
  for (const std::string& name : curve.names) {
    result.arrays.push_back({"curve/" + name, {{curve.rows()}, curve.column(name)}});
  }
  if (!folder) return result;

  const std::optional<Array> lyapunov = answer.lyapunov_matrix();
  folder->clear();
  folder->write("quadratic.json", result.json + "\n");
  folder->write("curve.csv", report::csv_of(curve));
  if (lyapunov) folder->write_array("lyapunov", *lyapunov);
  draw::write_page(report::quadratic_page(answer.json), folder->path());
  return result;
}

}  // namespace saddlefield::commands
