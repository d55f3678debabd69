// The commands that drive one process: run and flow.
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

}  // namespace saddlefield::commands
