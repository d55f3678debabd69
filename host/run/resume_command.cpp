#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/checkpoint.hpp"
#include "io/experiment_file.hpp"
#include "io/text.hpp"
#include "run/driver.hpp"
#include "run/sweep.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::commands {
namespace {

/// The keys that leave the steps already taken as they are. The first two also leave a sweep's
/// finished points as they are.
constexpr std::array<std::string_view, 7> kResumableKeys{
    "compute.device", "compute.threads",  "dynamics.steps",         "dynamics.time",
    "output.every",   "output.snapshots", "output.checkpoint_every"};

std::string setting_in_words(const io::Value& value) {
  if (value.is_null()) return "unset";
  return value.kind() == io::Value::Kind::kArray ? "an array" : io::excerpt(io::to_json(value, -1));
}

void refuse_differences(const io::Value& before, const io::Value& after, const std::string& key,
                        std::span<const std::string_view> free) {
  if (before == after || std::count(free.begin(), free.end(), key) > 0) return;
  const auto is_leaf = [](const io::Value& value) {
    return !value.is_null() && value.kind() != io::Value::Kind::kTable;
  };
  if (is_leaf(before) || is_leaf(after)) {
    throw InputError(fmt::format(
        "cannot resume with another {}: it was {}, and would be {}.\nA run goes on with changes "
        "to {} alone. For any other, start a new run.",
        key, setting_in_words(before), setting_in_words(after), fmt::join(free, ", ")));
  }
  for (const io::Value* table : {&before, &after}) {
    for (const io::Member& member : table->members()) {
      refuse_differences(before[member.name], after[member.name],
                         key.empty() ? member.name : key + "." + member.name, free);
    }
  }
}

/// The checkpoint or, for a run that was stopped before its first, as much of one as run.json has.
io::Value read_saved(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / io::kCheckpointName;
  if (std::filesystem::exists(path)) {
    return io::read_checkpoint(path);
  }
  const io::StoredRun stored(folder);
  if (stored.command() == "sweep") {
    throw InputError(
        fmt::format("{} is missing. Run the sweep again with --force.", path.string()));
  }
  return io::Value::table(
      {{"command", stored.command()}, {"experiment", stored.record()["experiment"]}});
}

}  // namespace

Result resume(const std::filesystem::path& folder, const std::vector<std::string>& overrides,
              const Options& options) {
  if (!std::filesystem::is_directory(folder)) {
    throw InputError(
        fmt::format("{} is not a folder. Name the one that -o was given.", folder.string()));
  }
  Options resumed = options;
  resumed.output = folder;
  const cluster::World world = run::world_of(options);
  std::optional<io::OutputFolder> lock;
  if (world.is_root()) lock.emplace(folder, io::OutputFolder::Existing::kKeep);
  world.rendezvous();
  run::Job job = run::job_from_checkpoint(read_saved(folder));
  // The steps alone hold the length, so that another dt is refused by its own name.
  if (!overrides.empty() && job.command != "sweep" && !job.source["dynamics"]["steps"].is_null()) {
    job.source.at("dynamics").erase("time");
  }
  Document document(job.source);
  for (const std::string& assignment : overrides) document.set(assignment);
  if (job.command == "sweep") {
    refuse_differences(job.source, document.root(), "", std::span(kResumableKeys).first(2));
    return run::run_sweep({document.root(), job.start.saved}, lock ? &*lock : nullptr, true,
                          resumed);
  }
  if (!run::take_part(job, options)) return {};
  job.experiment = document.experiment();
  if (!overrides.empty()) {
    const Experiment before = io::read_experiment(job.source);
    refuse_differences(io::describe_experiment(before, job.source),
                       io::describe_experiment(job.experiment, document.root()), "",
                       kResumableKeys);
    // A spacing that was chosen for a short run would give a long one too many rows.
    job.default_every &= job.experiment.output.every == before.output.every;
    const Dynamics& now = job.experiment.dynamics;
    const bool extended = now.steps != before.dynamics.steps || now.time != before.dynamics.time;
    if (job.default_every && extended) job.experiment.output.every.reset();
  }
  return run::result_of(run::drive(std::move(job), lock ? &*lock : nullptr, resumed), resumed);
}

}  // namespace saddlefield::commands
