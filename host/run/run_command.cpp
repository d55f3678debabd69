// The commands that drive one process: run, flow and couple.
#include "run/driver.hpp"

namespace saddlefield::commands {
namespace {

Result drive_document(std::string command, const Document& document, const Options& options) {
  run::Job job{std::move(command), document.experiment(), document.root()};
  if (!run::take_part(job, options)) return {};
  std::optional<io::OutputFolder> folder;
  if (!options.output.empty() && job.start.world.is_root()) {
    folder.emplace(options.output, options.force ? io::OutputFolder::Existing::kKeep
                                                 : io::OutputFolder::Existing::kRefuse);
  }
  return run::result_of(run::drive(std::move(job), folder ? &*folder : nullptr, options), options);
}

}  // namespace

Result run(const Document& document, const Options& options) {
  return drive_document("run", document, options);
}

Result flow(const Document& document, const Options& options) {
  return drive_document("flow", document, options);
}

Result couple(const Document& document, const Options& options) {
  // Saying the default puts it in run.json.
  Document complete = document;
  const io::Value& table = document.root()["couple"];
  const bool unsaid =
      table.is_null() || (table.kind() == io::Value::Kind::kTable && table["coupling"].is_null());
  if (unsaid) complete.set("couple.coupling=maximal");
  return drive_document("couple", complete, options);
}

}  // namespace saddlefield::commands
