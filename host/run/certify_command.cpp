#include "analysis/theory/documents.hpp"
#include "io/output_folder.hpp"
#include "report/listings.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/report.hpp"

namespace saddlefield::commands {
namespace {

std::string certify_text(const io::Value& json) {
  const bool estimated = !json["estimate"].is_null();
  const io::Value& found = estimated ? json["estimate"] : json;
  std::string text = report::finding_text(json);
  if (estimated && !found["constants"].is_null()) {
    std::vector<std::string> names;
    for (const io::Member& member : found["constants"].members()) names.push_back(member.name);
    text += "\nEstimated constants:\n" + report::rows_text(names, {found["constants"]});
  }
  if (found["admissible"].flag()) {
    text += estimated ? "\nEstimated from them:\n" : "\n";
    text += report::rows_text({"eta", "rate", "gamma", "prefactor", "eberle_rate", "w2_rate"},
                              found["results"].items());
  }
  return text;
}

}  // namespace

Result certify(const Document& document, const Options& options) {
  const io::Value json = theory::answer_certify(document);
  Result result{io::to_json(json), certify_text(json)};
  if (options.output.empty()) return result;

  // In a run's folder the certificate joins the run, whose report then draws the bound.
  const io::OutputFolder folder(options.output, io::OutputFolder::Existing::kKeep);
  const bool beside_run = std::filesystem::exists(folder.path() / "run.json");
  if (!options.force && (!beside_run || std::filesystem::exists(folder.path() / "certify.json"))) {
    folder.refuse_results();
  }
  if (!beside_run) folder.clear();
  folder.write("certify.json", result.json + "\n");
  write_report(folder.path());
  return result;
}

}  // namespace saddlefield::commands
